# Each folder that holds test_*.c files is one Criterion program: tests/gen/spec is test_gen_spec.
# tests/support holds what they share.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
list(TRANSFORM cases REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

add_library(test_options INTERFACE)
target_link_libraries(test_options INTERFACE copt_tuner PkgConfig::CRITERION)
target_compile_definitions(test_options INTERFACE
  COPT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" COPT_BUILD_DIR="${PROJECT_BINARY_DIR}"
  COPT_CLANG="${COPT_CLANG}" COPT_WORKER="$<TARGET_FILE:copt-worker>")
if(support)
  add_library(test_support STATIC ${support})
  target_link_libraries(test_support PUBLIC test_options)
endif()

foreach(folder ${folders})
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:test_support> test_options)
  add_dependencies(${name} copt-worker)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(bench)
add_subdirectory(bindings)
add_subdirectory(maths)
add_subdirectory(values)

target_link_libraries(test_fuzz PRIVATE copt)
target_link_libraries(test_libcopt PRIVATE libcopt)
target_link_libraries(test_cli_arguments PRIVATE copt_arguments)
add_dependencies(test_cli copt-gen copt-perf)
add_dependencies(test_templates copt-gen)

# Random specs, compiled by random templates and compared with the reference.
file(GLOB sources CONFIGURE_DEPENDS formulas/*.c)
add_executable(random-formulas ${sources})
target_link_libraries(random-formulas PRIVATE test_options copt)
add_dependencies(random-formulas copt-gen)
add_test(NAME random-formulas COMMAND random-formulas --cases 30)
add_test(NAME random-plans COMMAND random-formulas --plans --cases 100)

# The same for OpenCL. Oclgrind reports races and stray accesses, but leaves the exit status alone.
add_test(NAME random-opencl COMMAND random-formulas --target opencl --cases 6)
set_tests_properties(random-opencl PROPERTIES
  ENVIRONMENT COPT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
find_program(COPT_OCLGRIND oclgrind)
if(COPT_OCLGRIND)
  add_test(NAME random-oclgrind
    COMMAND ${COPT_OCLGRIND} --data-races --uniform-writes $<TARGET_FILE:random-formulas>
            --target opencl --points 2000 --cases 4)
  # It passes for a GPU, so it runs the quick tier's large work-groups, which PoCL does not.
  add_test(NAME quick-oclgrind
    COMMAND ${COPT_OCLGRIND} --data-races $<TARGET_FILE:test_libcopt>
            --filter quick/specs_that_share_a_device_kernel*)
  set_tests_properties(random-oclgrind quick-oclgrind PROPERTIES
    FAIL_REGULAR_EXPRESSION "Kernel: " ENVIRONMENT COPT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
endif()
add_test(NAME plans-with-empty-loops
  COMMAND random-formulas --template map --target x86-64 --thorough --cases 3
          --spec ${CMAKE_CURRENT_SOURCE_DIR}/gen/plan/hoisted.yaml)
add_subdirectory(templates)

foreach(kernels neon portable)
  add_test(NAME emulated-${kernels}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/emulated/run.sh $<TARGET_FILE:copt-gen> ${kernels})
  set_tests_properties(emulated-${kernels} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_subdirectory(install)
add_subdirectory(report)
