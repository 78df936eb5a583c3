# The examples. Copy this directory to start a project on an installed Lanewise.
cmake_minimum_required(VERSION 4.4)
project(lanewise_examples LANGUAGES C)

if(NOT TARGET lanewise::lanewise)
  find_package(lanewise 0.1 REQUIRED)
endif()

foreach(name embed_in_driver build_and_call)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE lanewise::lanewise)
endforeach()

# A plugin links nothing: the command that loads it exports the library's symbols.
add_library(own_pass MODULE own_pass.c)
set_target_properties(own_pass PROPERTIES PREFIX "")
target_include_directories(own_pass SYSTEM PRIVATE
  $<TARGET_PROPERTY:lanewise::lanewise,INTERFACE_INCLUDE_DIRECTORIES>)
