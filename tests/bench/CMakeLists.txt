find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME test_bench COMMAND Python3::Interpreter -B -m unittest discover tests/bench
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_target_properties(bench-replay PROPERTIES EXCLUDE_FROM_ALL OFF)
  set_property(TEST test_bench APPEND PROPERTY
    ENVIRONMENT COPT_BENCH_REPLAY=$<TARGET_FILE:bench-replay>)
endif()
