find_program(COPT_SYSTEM_PYTHON python3 HINTS /usr/bin)
if(COPT_SYSTEM_PYTHON)
  add_test(NAME test_report WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${COPT_SYSTEM_PYTHON} -B -m unittest discover tests/report -v)
  set_tests_properties(test_report PROPERTIES ENVIRONMENT COPT_GEN=$<TARGET_FILE:copt-gen>)
endif()
