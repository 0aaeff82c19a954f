find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME test_bench COMMAND Python3::Interpreter -B -m unittest discover tests/bench
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
