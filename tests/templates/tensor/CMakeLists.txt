# The templates for tensor cores run here on an emulation of NVIDIA's instructions, which tests
# their indexing. PoCL 3.1 miscompiles some of these loops of barriers once they are optimised.
set(emulated ${CMAKE_CURRENT_BINARY_DIR}/templates)
add_test(NAME tensor_emulation_is_set_up
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/templates
          ${CMAKE_CURRENT_SOURCE_DIR}/emulation ${emulated})
set_tests_properties(tensor_emulation_is_set_up PROPERTIES FIXTURES_SETUP tensor_emulation)

function(add_emulated_test template spec parameters)
  add_test(NAME tensor_${template}_${spec}
    COMMAND random-formulas --spec ${CMAKE_CURRENT_SOURCE_DIR}/specs/${spec}.yaml --cases 1
            --templates ${emulated} --target opencl --template opencl/${template}
            --parameters ${parameters})
  set_tests_properties(tensor_${template}_${spec} PROPERTIES FIXTURES_REQUIRED tensor_emulation
    ENVIRONMENT POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
    PASS_REGULAR_EXPRESSION " 0 failed.*with opencl/${template}: [1-9]")
endfunction()

add_emulated_test(wgmma plain "rows=128 columns=128 teams=2 stages=3 split=1")
add_emulated_test(wgmma transposed "rows=128 columns=64 teams=1 stages=3 split=1")
add_emulated_test(wgmma tf32 "rows=64 columns=64 teams=1 stages=3 split=2")
add_emulated_test(wgmma convolution "rows=64 columns=64 teams=1 stages=4 split=1")
add_emulated_test(mma plain "rows=64 columns=128 warp_rows=32 warp_columns=64 stages=3 split=2")
add_emulated_test(mma transposed "rows=128 columns=64 warp_rows=64 warp_columns=32 stages=2 split=1")
add_emulated_test(mma tf32 "rows=64 columns=64 warp_rows=32 warp_columns=32 stages=2 split=1")
