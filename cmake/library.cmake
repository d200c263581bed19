# depesche::depesche, for backends that embed Depesche. It is shared, so that they need none of our
# dependencies' headers and cannot clash with our versions of them. The program links the modules statically.
set(library_objects ${library_modules})
list(TRANSFORM library_objects REPLACE ".+" "$<TARGET_OBJECTS:depesche_\\0>")
add_library(depesche SHARED ${library_objects})
add_library(depesche::depesche ALIAS depesche)

target_link_libraries(depesche PRIVATE depesche_internal)
target_link_options(depesche PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_features(depesche INTERFACE cxx_std_20)
target_include_directories(depesche INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(depesche PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}) # Before 1.0, a minor version may break the ABI.
