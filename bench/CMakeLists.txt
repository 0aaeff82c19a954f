# The benchmarks compile their own contestants, so that they also run beside an installed copt.
add_executable(bench-peak EXCLUDE_FROM_ALL peak/main.c)
target_link_libraries(bench-peak PRIVATE copt)
add_dependencies(bench-peak copt-worker)
set_target_properties(bench-peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(bench-record EXCLUDE_FROM_ALL record/main.c)
target_link_libraries(bench-record PRIVATE copt)
add_dependencies(bench-record copt-worker)
set_target_properties(bench-record PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The tuner itself, with a simulator in place of these functions. The tests run it too.
add_executable(bench-replay EXCLUDE_FROM_ALL replay/main.c replay/recording.c replay/simulator.c)
target_link_libraries(bench-replay PRIVATE copt_tuner)
foreach(name clock_seconds space_allows template_emit crew_compile crew_verify crew_time
             roofline_of)
  target_link_options(bench-replay PRIVATE
    LINKER:--wrap=${name} LINKER:--defsym=__wrap_${name}=simulated_${name})
endforeach()
set_target_properties(bench-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
