# Each spec in a folder here must be accepted by the template that the folder is named after, and
# match the reference at random parameter points, targets and edge shapes. A comment may fix the
# parameters.
file(GLOB specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.yaml)
foreach(spec ${specs})
  cmake_path(GET spec PARENT_PATH template)
  cmake_path(GET spec STEM stem)
  file(STRINGS ${spec} parameters REGEX "^# parameters: ")
  string(REPLACE "# parameters: " "--parameters;" parameters "${parameters}")
  if(template STREQUAL amx)
    list(APPEND parameters --target native)
  endif()
  add_test(NAME template_${template}_${stem}
    COMMAND random-formulas --spec ${CMAKE_CURRENT_SOURCE_DIR}/${spec} --template ${template}
            --cases 3 ${parameters})
  set_tests_properties(template_${template}_${stem} PROPERTIES
    PASS_REGULAR_EXPRESSION " 0 failed.*with ${template}: [1-9]"
    SKIP_REGULAR_EXPRESSION "amx declines")
endforeach()

add_test(NAME template_amx_compiles_anywhere
  COMMAND copt-gen ${CMAKE_CURRENT_SOURCE_DIR}/amx/strided_windows.yaml --target sapphirerapids
          --no-tune -o tiles)
set_tests_properties(template_amx_compiles_anywhere PROPERTIES
  PASS_REGULAR_EXPRESSION "amx .*pack_rows=shared" FAIL_REGULAR_EXPRESSION "error|BUG IN COPT"
  ENVIRONMENT COPT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_test(NAME template_grouped_on_neon
  COMMAND copt-gen ${CMAKE_CURRENT_SOURCE_DIR}/grouped/packed.yaml --target neoverse-n1 --no-tune
          -o neon)
set_tests_properties(template_grouped_on_neon PROPERTIES
  PASS_REGULAR_EXPRESSION "verified under qemu.\n  grouped" FAIL_REGULAR_EXPRESSION "warning|error"
  SKIP_REGULAR_EXPRESSION "UNVERIFIED" ENVIRONMENT COPT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_subdirectory(opencl)
add_subdirectory(tensor)

file(GLOB shipped CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/specs/*.yaml)
add_test(NAME no_shipped_spec_is_left_to_plain_loops
  COMMAND copt-gen ${shipped} --name all --emit c)
set_tests_properties(no_shipped_spec_is_left_to_plain_loops PROPERTIES
  FAIL_REGULAR_EXPRESSION ": plain\n;BUG IN COPT"
  ENVIRONMENT COPT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
