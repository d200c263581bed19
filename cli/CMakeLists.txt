find_package(CLI11 REQUIRED)
pkg_check_modules(libpqxx REQUIRED IMPORTED_TARGET libpqxx)

depesche_module(cli depesche_internal depesche_http depesche_portal CLI11::CLI11 PkgConfig::libpqxx)
target_compile_definitions(depesche_cli PRIVATE DEPESCHE_VERSION="${PROJECT_VERSION}")
# Commands wait for the database, not for this code, which takes far longer to optimise than to run.
target_compile_options(depesche_cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(depesche_program main.cpp)
target_link_libraries(depesche_program PRIVATE depesche_cli)
# libcurl and OpenSSL allocate so often that this allocator delivers a tenth more. Sanitizers bring their own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  find_library(mimalloc_library mimalloc REQUIRED)
  target_link_libraries(depesche_program PRIVATE -Wl,--push-state,--no-as-needed ${mimalloc_library} -Wl,--pop-state)
endif()
set_target_properties(depesche_program PROPERTIES
  OUTPUT_NAME depesche RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
