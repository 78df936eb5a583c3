# The optional dependencies of the SPIR-V and OpenCL C front ends.

find_path(LANEWISE_SPIRV_HEADERS spirv/unified1/OpenCL.std.h DOC "The directory that contains spirv/")
if(LANEWISE_SPIRV_HEADERS)
  set(LW_HAVE_SPIRV ON)
  set(LW_SPIRV_GRAMMAR ${LANEWISE_SPIRV_HEADERS}/spirv/unified1/spirv.core.grammar.json)
  target_include_directories(lanewise_dependencies SYSTEM INTERFACE
    $<BUILD_INTERFACE:${LANEWISE_SPIRV_HEADERS}>)

  # Names for messages, which spirv.h has only as identifiers.
  set(pattern "^ +Spv(Op|BuiltIn|AddressingModel|ExecutionModel)([A-Za-z0-9]+) = ([0-9]+),$")
  file(STRINGS ${LANEWISE_SPIRV_HEADERS}/spirv/unified1/spirv.h rows REGEX "${pattern}")
  list(TRANSFORM rows REPLACE "${pattern}" "\"\\1 \\3 \\2\\\\0\"")
  list(TRANSFORM rows REPLACE "^(\"Op [0-9]+ )" "\\1Op")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/spirv_names.inc CONTENT "${rows}\n")
else()
  lanewise_report_missing("leaving out SPIR-V and OpenCL C, which need spirv-headers")
endif()
