# Each folder with *_test.cpp files is one program (MODULE_tests), and each *.test.mjs one more test.
# All have their own databases and ports, so `ctest -j` is safe.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(test_postgres REQUIRED IMPORTED_TARGET libpq libpqxx)
find_program(NODE node REQUIRED)

add_compile_options(-O0) # Tests take far longer to optimise than to run.

add_library(test_support STATIC support/test_database.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC DEPESCHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC
  depesche_internal PkgConfig::test_postgres fmt::fmt GTest::gmock rapidcheck)

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
foreach(folder IN LISTS test_folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE
    test_support GTest::gmock_main $<TARGET_NAME_IF_EXISTS:depesche_${folder}>)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 600 ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.test.mjs)
foreach(script IN LISTS scripts)
  string(REPLACE ".test.mjs" "" name ${script})
  add_test(NAME ${name} COMMAND ${NODE} --test-reporter=spec tests/${script}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "DEPESCHE_BINARY=${PROJECT_BINARY_DIR}/depesche;DEPESCHE_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()

option(DEPESCHE_FUZZ "Build the libFuzzer targets; needs clang" OFF)
if(DEPESCHE_FUZZ)
  add_subdirectory(fuzz)
endif()
