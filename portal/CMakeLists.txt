find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
depesche_module(portal depesche_api)
target_include_directories(depesche_portal SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
depesche_embed(depesche_portal portal_files assets/* templates/* texts/*)
# One translation unit, so that the JSON library is compiled once and not for each file.
set_target_properties(depesche_portal PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
