cmake_minimum_required(VERSION 4.4)
file(STRINGS include/lanewise/base.h version REGEX "define LW_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(lanewise VERSION ${version} DESCRIPTION "SIMD kernel compiler toolkit" LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(LANEWISE_WERROR "Treat compiler warnings as errors" OFF)
option(LANEWISE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(LANEWISE_FUZZ "Build lanewise-fuzz, which needs clang and its libFuzzer" OFF)
set(LANEWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

# Every C file of a layer is part of the library, so a new pass or target needs no edit here.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  ir/*.c frontend/*.c passes/*.c backend/*.c runtime/*.c)
if(NOT LW_HAVE_SPIRV)
  list(FILTER library_sources EXCLUDE REGEX "/frontend/(spirv|builtins|c/[a-z]+)/|/frontend/c/(compile|fold).c")
endif()
add_library(lanewise_objects OBJECT ${library_sources})
target_include_directories(lanewise_objects PRIVATE . ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(lanewise_objects PRIVATE lanewise_options lanewise_dependencies)

# The Gen simulator spends its time in short loops over lanes, which GCC vectorises only at -O3.
set_source_files_properties(runtime/gen/arithmetic.c runtime/gen/operands.c PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_library(lanewise_static STATIC $<TARGET_OBJECTS:lanewise_objects>)
add_library(lanewise_shared SHARED $<TARGET_OBJECTS:lanewise_objects>)
set_target_properties(lanewise_static lanewise_shared PROPERTIES OUTPUT_NAME lanewise)
# Before version 1, each minor version may change the interface.
set_target_properties(lanewise_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(lanewise_static PUBLIC $<BUILD_INTERFACE:lanewise_dependencies>)
target_link_libraries(lanewise_shared PUBLIC $<BUILD_INTERFACE:lanewise_interface>
  PRIVATE lanewise_dependencies lanewise_options)
add_library(lanewise::lanewise ALIAS lanewise_shared)
add_library(lanewise::static ALIAS lanewise_static)

# The command links the library statically, for start-up time, and exports its symbols to plugins.
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(lanewise_command ${command_sources} $<TARGET_OBJECTS:lanewise_objects>)
add_executable(lanewise::command ALIAS lanewise_command)
set_target_properties(lanewise_command PROPERTIES OUTPUT_NAME lanewise ENABLE_EXPORTS ON)
target_include_directories(lanewise_command PRIVATE .)
target_link_libraries(lanewise_command PRIVATE lanewise_dependencies lanewise_options ${CMAKE_DL_LIBS})
# Loading the shared unwinder would add 2% to the instructions of a small compile.
target_link_options(lanewise_command PRIVATE -static-libgcc)

add_subdirectory(driver)

if(LANEWISE_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
  enable_testing()
  add_subdirectory(examples)
  foreach(example embed_in_driver build_and_call own_pass)
    target_link_libraries(${example} PRIVATE lanewise_options)
  endforeach()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
