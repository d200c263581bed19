cmake_minimum_required(VERSION 3.22)
project(tender_backend CXX)

set(DEPESCHE_SOURCE "" CACHE PATH "A checkout of Depesche to build along, instead of an installed one")
if(DEPESCHE_SOURCE)
  add_subdirectory(${DEPESCHE_SOURCE} depesche)
else()
  find_package(depesche 0.1 REQUIRED)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(libpqxx REQUIRED IMPORTED_TARGET libpqxx)

add_executable(tender-backend main.cpp)
target_link_libraries(tender-backend PRIVATE depesche::depesche PkgConfig::libpqxx)
