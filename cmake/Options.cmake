# Compiler and linker options for the project's own code.
set(minimum_version_GNU 16)
set(minimum_version_Clang 22) # for the fuzzer
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${minimum_version_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "Lanewise needs GCC ${minimum_version_GNU} or clang ${minimum_version_Clang}, and "
    "${CMAKE_C_COMPILER} is version ${CMAKE_C_COMPILER_VERSION}. Set CC to another compiler.")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

add_library(lanewise_options INTERFACE)
target_compile_options(lanewise_options INTERFACE
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla -Wundef
  -Wwrite-strings -Wpointer-arith
  # The interpreter and the constant folder must round every float operation as written.
  -ffp-contract=off
  -fno-semantic-interposition
  # A failed allocation unwinds the stack and runs cleanup attributes (ir/memory.h). No local
  # variable is read after its longjmp.
  -fexceptions $<$<C_COMPILER_ID:GNU>:-Wno-clobbered>
  # Values are hashed and compared as bytes, whichever member of a union an initialiser names.
  $<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>
  $<$<CONFIG:>:-O2> # inside a project that has chosen no build type
  $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)

if(LANEWISE_FUZZ)
  target_compile_options(lanewise_options INTERFACE -fsanitize=fuzzer-no-link)
  target_link_options(lanewise_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

if(LANEWISE_SANITIZE)
  target_compile_options(lanewise_options INTERFACE
    -fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(lanewise_options INTERFACE -fsanitize=${LANEWISE_SANITIZE})
endif()
