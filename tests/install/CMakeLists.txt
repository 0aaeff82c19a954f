add_test(NAME test_install
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/relocate.sh ${CMAKE_COMMAND} ${CMAKE_C_COMPILER}
          ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

add_test(NAME test_install_libcopt
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libcopt.sh ${CMAKE_COMMAND} ${CMAKE_C_COMPILER}
          ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

find_program(COPT_PATCHELF patchelf)
if(COPT_PATCHELF)
  add_test(NAME test_bundle
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle.sh ${CMAKE_C_COMPILER}
            ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()

# The system's Python comes first, since it sees the modules that scripts/setup installs.
find_program(COPT_SYSTEM_PYTHON python3 HINTS /usr/bin)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
if(COPT_SYSTEM_PYTHON)
  foreach(module ${modules})
    string(REGEX REPLACE "test_(.*)\\.py" "test_install_\\1" name ${module})
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND ${COPT_SYSTEM_PYTHON} -B -m unittest discover tests/install -v -p ${module})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT COPT_BUILD_DIR=${PROJECT_BINARY_DIR})
  endforeach()
endif()
