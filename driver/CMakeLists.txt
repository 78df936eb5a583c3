find_path(LANEWISE_OPENCL_HEADERS CL/cl_icd.h DOC "The directory that contains CL/")
if(NOT LANEWISE_OPENCL_HEADERS OR NOT LW_HAVE_SPIRV)
  lanewise_report_missing("omitting the OpenCL driver, which needs the OpenCL and SPIR-V headers")
  return()
endif()

file(GLOB driver_sources CONFIGURE_DEPENDS *.c)
add_library(lanewise_opencl MODULE ${driver_sources})
set_target_properties(lanewise_opencl PROPERTIES OUTPUT_NAME lanewise-opencl
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(lanewise_opencl PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(lanewise_opencl SYSTEM PRIVATE ${LANEWISE_OPENCL_HEADERS})
target_link_libraries(lanewise_opencl PRIVATE lanewise_static lanewise_options)

# The loader has functions of the same names as ours, so ours must bind to themselves. Worker
# threads outlive the loader's dlclose, so the library must stay loaded.
target_link_options(lanewise_opencl PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,nodelete)
