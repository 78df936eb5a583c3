# `cpack --config build/CPackConfig.cmake` makes one Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The Lanewise authors")
endif()
set(CPACK_PACKAGE_DESCRIPTION
  "A C library, a command and an OpenCL driver that compile compute kernels\nto SIMD16 machine code.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps finds the libraries that are linked. These are the headers that ours include, and
# the libraries for static linking.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libglib2.0-dev (>= 2.74)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, libjansson-dev, libyaml-dev, libzydis-dev")

# CPack's own list of libraries would warn that the driver, which nothing links, has no soname.
set(control ${PROJECT_BINARY_DIR}/generated)
get_target_property(soversion lanewise_shared SOVERSION)
file(CONFIGURE OUTPUT ${control}/shlibs
  CONTENT "liblanewise ${soversion} lanewise (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

include(CPack)
