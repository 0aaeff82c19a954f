# The vector maths is C text for other targets, so check.py builds its checker, not CMake.
find_program(COPT_PYTHON python3)
find_program(COPT_LUA_PROGRAM lua5.4)
if(NOT COPT_PYTHON OR NOT COPT_LUA_PROGRAM)
  message(WARNING "The vector maths is not tested without python3 and lua5.4")
  return()
endif()

function(add_maths_check target)
  add_test(NAME test_maths_${target}
           COMMAND ${COPT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check.py --target ${target} ${ARGN})
  set_tests_properties(test_maths_${target} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_maths_check(native --samples 20000)
add_maths_check(x86-64 --samples 20000)
add_maths_check(neon --samples 4096)
add_maths_check(x86-64-v4 --compile-only)
add_test(NAME test_maths_interface
         COMMAND ${COPT_LUA_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/interface.lua
                 ${PROJECT_SOURCE_DIR}/templates ${COPT_CLANG})
