# Install rules. The installed tree is relocatable, except for the .icd file.
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)

install(DIRECTORY include/lanewise TYPE INCLUDE)
install(TARGETS lanewise_shared lanewise_static lanewise_command EXPORT lanewise-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(DIRECTORY kernels/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/kernels)

# The CMake package.
set_target_properties(lanewise_shared PROPERTIES EXPORT_NAME lanewise)
set_target_properties(lanewise_static PROPERTIES EXPORT_NAME static)
set_target_properties(lanewise_command PROPERTIES EXPORT_NAME command)
set_property(TARGET lanewise_shared lanewise_static APPEND PROPERTY
  INTERFACE_LINK_LIBRARIES $<INSTALL_INTERFACE:PkgConfig::LANEWISE_GLIB>)
foreach(flag ${private_link_flags})
  target_link_libraries(lanewise_static INTERFACE $<INSTALL_INTERFACE:${flag}>)
endforeach()
install(EXPORT lanewise-targets NAMESPACE lanewise:: DESTINATION ${package_directory})
write_basic_package_version_file(${generated}/lanewise-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/lanewise-config.cmake ${generated}/lanewise-config-version.cmake
  DESTINATION ${package_directory})

# pkg-config.
foreach(part LIBDIR INCLUDEDIR)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${part}
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE relative_${part})
endforeach()
list(JOIN private_link_flags " " private_libraries)
configure_file(cmake/lanewise.pc.in ${generated}/lanewise.pc @ONLY)
install(FILES ${generated}/lanewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes its own man page and completions, from its tables of options.
install(FILES cli/completion.bash RENAME lanewise
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
if(CMAKE_CROSSCOMPILING)
  message(STATUS "Lanewise: leaving out the man page, which needs the command to run here")
else()
  add_custom_command(TARGET lanewise_command POST_BUILD
    COMMAND lanewise_command --manual > ${generated}/lanewise.1)
  install(FILES ${generated}/lanewise.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# The OpenCL loader finds a driver by a file that contains its full path, which is known only when
# installing, since `cmake --install --prefix` and CPack both change it.
if(TARGET lanewise_opencl)
  install(TARGETS lanewise_opencl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  configure_file(cmake/install-icd.cmake.in ${generated}/install-icd.cmake @ONLY)
  install(SCRIPT ${generated}/install-icd.cmake)
endif()
