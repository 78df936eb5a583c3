# The libraries that the library links, and the tools that it runs.

# Reports a missing optional dependency, which is an error if LANEWISE_STRICT=1.
function(lanewise_report_missing text)
  if("$ENV{LANEWISE_STRICT}" STREQUAL "1")
    message(SEND_ERROR "Lanewise: ${text}; LANEWISE_STRICT=1 requires every dependency")
  else()
    message(STATUS "Lanewise: ${text}")
  endif()
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74)

# The usage requirements of the public headers, and the dependencies of the library itself.
add_library(lanewise_interface INTERFACE)
target_include_directories(lanewise_interface INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(lanewise_interface INTERFACE PkgConfig::GLIB)
add_library(lanewise_dependencies INTERFACE)
target_link_libraries(lanewise_dependencies INTERFACE lanewise_interface m)
set(private_link_flags -lm) # for users of the installed static library

pkg_check_modules(JANSSON IMPORTED_TARGET jansson>=2.11)
set(LW_HAVE_JANSSON ${JANSSON_FOUND})
if(JANSSON_FOUND)
  target_link_libraries(lanewise_dependencies INTERFACE PkgConfig::JANSSON)
  list(APPEND private_link_flags ${JANSSON_LDFLAGS})
else()
  lanewise_report_missing("leaving out launch files, which need jansson")
endif()

# Writing a zebin needs no library, but reading one does.
pkg_check_modules(YAML IMPORTED_TARGET yaml-0.1)
if(YAML_FOUND)
  set(LW_HAVE_YAML ON)
  target_link_libraries(lanewise_dependencies INTERFACE PkgConfig::YAML)
  list(APPEND private_link_flags ${YAML_LDFLAGS})
else()
  lanewise_report_missing("leaving out Gen listings and the Gen simulator, which need libyaml")
endif()

find_package(zydis 4 QUIET CONFIG)
set(LW_HAVE_ZYDIS ${zydis_FOUND})
if(zydis_FOUND)
  target_link_libraries(lanewise_dependencies INTERFACE Zydis::Zydis)
  list(APPEND private_link_flags -lZydis)
else()
  lanewise_report_missing("leaving out x86 listings, which need Zydis")
endif()

include(cmake/Frontend.cmake)

configure_file(cmake/config.h.in generated/config.h)
