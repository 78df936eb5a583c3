pkg_check_modules(CUNIT IMPORTED_TARGET cunit)
if(NOT CUNIT_FOUND)
  lanewise_report_missing("leaving out the tests, which need CUnit")
  return()
endif()

# Each test_NAME.c is a suite of the single test program.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.c)
find_library(LANEWISE_OPENCL_LOADER OpenCL DOC "The OpenCL ICD loader, for the driver's tests")
if(NOT TARGET lanewise_opencl OR NOT LANEWISE_OPENCL_LOADER)
  lanewise_report_missing("leaving out the driver's tests, which need it and an ICD loader")
  list(FILTER test_sources EXCLUDE REGEX "/tests/driver/[^/]*$")
endif()
list(FILTER test_sources EXCLUDE REGEX "/main\\.c$") # separate programs
add_executable(lanewise-tests ${test_sources})
target_include_directories(lanewise-tests PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(lanewise-tests PRIVATE lanewise_static lanewise_options PkgConfig::CUNIT)
add_dependencies(lanewise-tests lanewise_command embed_in_driver build_and_call own_pass)

add_library(faulty_passes MODULE cli/plugin/main.c)
set_target_properties(faulty_passes PROPERTIES PREFIX "")
target_include_directories(faulty_passes SYSTEM PRIVATE
  $<TARGET_PROPERTY:lanewise::lanewise,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(lanewise-tests faulty_passes)

# Registers each listed test with CTest, so that skips and failures are reported by test.
function(lanewise_discover_tests name_suffix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SUITE PROPERTIES)
  discover_tests(COMMAND lanewise-tests
    DISCOVERY_ARGS --list ${arg_SUITE}
    DISCOVERY_MATCH "^([^ ]+) ([^ ]+)$"
    TEST_NAME "\\1.\\2${name_suffix}"
    TEST_ARGS "\\1" "\\2"
    TEST_PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ${arg_PROPERTIES})
endfunction()

lanewise_discover_tests("")

if(TARGET lanewise_opencl AND LANEWISE_OPENCL_LOADER)
  # The driver exports only OpenCL, so its fuzz harness compiles the parsers from source.
  add_library(driver_harness INTERFACE)
  target_sources(driver_harness INTERFACE
    driver/harness.c ../driver/binary.c ../driver/checksum.c)
  target_include_directories(driver_harness SYSTEM INTERFACE ${LANEWISE_OPENCL_HEADERS})
  set_source_files_properties(robust/fuzz/harnesses.c PROPERTIES COMPILE_DEFINITIONS LW_HAVE_DRIVER)
  target_link_libraries(lanewise-tests PRIVATE driver_harness ${LANEWISE_OPENCL_LOADER})
  add_dependencies(lanewise-tests lanewise_opencl)
  foreach(device x86-avx2 gen9 gen12lp interpreter)
    lanewise_discover_tests(/${device} SUITE driver_kernels
      PROPERTIES ENVIRONMENT LANEWISE_DEVICE=${device})
  endforeach()
endif()

set_source_files_properties(support/runner.c PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIRECTORY=\"${PROJECT_SOURCE_DIR}\";BUILD_DIRECTORY=\"${PROJECT_BINARY_DIR}\"")

if(LANEWISE_FUZZ)
  add_executable(lanewise-fuzz robust/fuzz/main.c robust/fuzz/harnesses.c)
  target_include_directories(lanewise-fuzz PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(lanewise-fuzz PRIVATE
    lanewise_static lanewise_options $<TARGET_NAME_IF_EXISTS:driver_harness>)
  target_link_options(lanewise-fuzz PRIVATE -fsanitize=fuzzer)
endif()

include(corpus.cmake)
