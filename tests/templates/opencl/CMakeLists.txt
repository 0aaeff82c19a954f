# Each spec in a folder here must be accepted by the OpenCL template that the folder is named after,
# and match the reference on the machine's device and under Oclgrind, which looks for races and
# stray accesses. The spec's comment gives the parameters: large tiles take long to build and check.
find_program(COPT_OCLGRIND oclgrind)
file(GLOB specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.yaml)
foreach(spec ${specs})
  cmake_path(GET spec PARENT_PATH template)
  cmake_path(GET spec STEM stem)
  file(STRINGS ${spec} parameters REGEX "^# parameters: ")
  string(REPLACE "# parameters: " "" parameters "${parameters}")
  set(trial $<TARGET_FILE:random-formulas> --spec ${CMAKE_CURRENT_SOURCE_DIR}/${spec}
            --target opencl --template opencl/${template} --parameters ${parameters})
  set(names opencl_${template}_${stem})
  add_test(NAME ${names} COMMAND ${trial} --cases 2)
  if(COPT_OCLGRIND)
    add_test(NAME oclgrind_${template}_${stem}
      COMMAND ${COPT_OCLGRIND} --data-races ${trial} --cases 1)
    list(APPEND names oclgrind_${template}_${stem})
  endif()
  set_tests_properties(${names} PROPERTIES
    PASS_REGULAR_EXPRESSION " 0 failed.*with opencl/${template}: [1-9]"
    FAIL_REGULAR_EXPRESSION "data race|Invalid |divergence|OCLGRIND FATAL")
endforeach()
