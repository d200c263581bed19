find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
depesche_module(portal depesche_api)
target_include_directories(depesche_portal SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
depesche_embed(depesche_portal portal_files assets/* templates/* texts/*)
