add_executable(compile-probe compile_probe.c)
target_link_libraries(compile-probe PRIVATE lanewise_static lanewise_options)

add_executable(listing-probe listing_probe.c)
target_include_directories(listing-probe PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(listing-probe PRIVATE lanewise_static lanewise_options)
