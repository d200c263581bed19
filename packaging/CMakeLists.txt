include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/depesche)
install(TARGETS depesche EXPORT depesche INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/depesche TYPE INCLUDE)
install(EXPORT depesche NAMESPACE depesche:: FILE depesche-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(depesche-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/depesche-config-version.cmake DESTINATION ${cmake_folder})

# Relative, since the prefix can still change when installing.
file(RELATIVE_PATH headers_from_pc_file ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(depesche.pc.in depesche.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/depesche.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT DEPESCHE_BUILD_PROGRAM)
  return()
endif()

# The program

add_custom_command(OUTPUT depesche.1 depesche.bash
  COMMAND depesche_program manual man > depesche.1
  COMMAND depesche_program completion bash > depesche.bash
  DEPENDS depesche_program)
add_custom_target(depesche_manuals ALL DEPENDS depesche.1 depesche.bash)

install(TARGETS depesche_program)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/depesche.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/depesche.bash RENAME depesche
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES depesche.service DESTINATION lib/systemd/system)
install(FILES depesche.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/depesche)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

# The .deb: cpack --config build/CPackConfig.cmake

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_PACKAGE_CONTACT "The Depesche maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "Publish in your own transaction, and Depesche signs, sends and retries.
This package has the program, the C++ library and its headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION net)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "postgresql, libpqxx-dev")
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
  include(CPack)
endif()
