# Generates the inputs of tests/support/corpus.h: the workloads' launch files, and all the SPIR-V.
find_program(LANEWISE_PYTHON python3 HINTS /usr/bin)
find_program(LANEWISE_CORPUS_CLANG clang-15)
find_program(LANEWISE_CORPUS_TRANSLATOR llvm-spirv-15)
execute_process(COMMAND ${LANEWISE_PYTHON} -c "import numpy"
  RESULT_VARIABLE numpy_status OUTPUT_QUIET ERROR_QUIET)
if(NOT numpy_status EQUAL 0 OR NOT LANEWISE_CORPUS_CLANG OR NOT LANEWISE_CORPUS_TRANSLATOR)
  lanewise_report_missing("leaving out the corpus, which needs numpy, clang-15 and llvm-spirv-15")
  return()
endif()

set(bench ${PROJECT_SOURCE_DIR}/bench)
set(corpus ${PROJECT_BINARY_DIR}/corpus)

file(GLOB_RECURSE workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/workloads/*.cl
  ${PROJECT_SOURCE_DIR}/kernels/workloads/*.py)
set(corpus_files ${corpus}/workloads.stamp)
add_custom_command(OUTPUT ${corpus}/workloads.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${corpus}/workloads
  COMMAND ${LANEWISE_PYTHON} -B ${bench}/clbench --dump ${corpus}/workloads
  COMMAND ${CMAKE_COMMAND} -E touch ${corpus}/workloads.stamp
  DEPENDS ${workloads} ${bench}/harness/dump.py ${bench}/harness/program.py
  COMMENT "Writing the workloads as launch files" VERBATIM)

file(GLOB cases CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cases/*/kernel.cl)
foreach(source ${cases})
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(GET directory FILENAME name)
  set(spirv ${corpus}/cases/${name}/kernel.spv)
  add_custom_command(OUTPUT ${spirv}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${corpus}/cases/${name}
    COMMAND ${LANEWISE_PYTHON} -B -m harness.program ${source} ${spirv}
    DEPENDS ${source} ${bench}/harness/program.py
    WORKING_DIRECTORY ${bench} VERBATIM)
  list(APPEND corpus_files ${spirv})
endforeach()

add_custom_target(corpus DEPENDS ${corpus_files})
add_dependencies(lanewise-tests corpus)
