set(environment POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache
                POCL_WORK_GROUP_SPECIALIZATION=0)
foreach(target opencl neon)
  add_test(NAME values-${target}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:copt-gen> ${target})
  set_tests_properties(values-${target} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
