# The benchmarks compile their own contestants, so that they also run beside an installed copt.
add_executable(bench-peak EXCLUDE_FROM_ALL peak/main.c)
target_link_libraries(bench-peak PRIVATE copt)
add_dependencies(bench-peak copt-worker)
set_target_properties(bench-peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
