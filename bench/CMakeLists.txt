# The benchmarks compile their own contestants, so that they also run beside an installed copt.
add_executable(bench-peak EXCLUDE_FROM_ALL peak/main.c)
target_link_libraries(bench-peak PRIVATE copt_tuner)
target_compile_definitions(bench-peak PRIVATE COPT_CLANG="${COPT_CLANG}")
set_target_properties(bench-peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
