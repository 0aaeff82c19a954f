# Debian's NumPy serves only Debian's Python, which need not be the first on PATH.
find_program(COPT_NUMPY_PYTHON python3 HINTS /usr/bin)
foreach(name python fortran blas profile)
  add_test(NAME bindings-${name} COMMAND ${COPT_NUMPY_PYTHON} -B -m unittest test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(bindings-${name} PROPERTIES
    ENVIRONMENT COPT_GEN=$<TARGET_FILE:copt-gen> SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
