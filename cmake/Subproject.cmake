# copt inside another project, through FetchContent or add_subdirectory. It is a tool of that build,
# so it gets a build of its own, for the host: the project's flags and cross compiler do not reach
# it, and none of its options, targets, tests or install rules reach the project.
# COPT_HOST_OPTIONS is a list of further arguments for configuring that build.
set(host ${CMAKE_CURRENT_BINARY_DIR}/host)
set(program ${host}/bin/copt-gen)

set(run ${CMAKE_COMMAND} -E env --unset=CFLAGS --unset=LDFLAGS --unset=MAKEFLAGS --unset=MAKELEVEL)
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
set(settings -G ${generator} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_BUILD_TYPE=Release
             -DCOPT_TESTS=OFF)
if(CMAKE_CROSSCOMPILING)
  foreach(name CC CMAKE_TOOLCHAIN_FILE PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR
               PKG_CONFIG_SYSROOT_DIR)
    list(APPEND run --unset=${name})
  endforeach()
else()
  foreach(name CMAKE_C_COMPILER CMAKE_C_COMPILER_LAUNCHER CMAKE_PREFIX_PATH)
    if(${name})
      string(REPLACE ";" "\\;" value "${${name}}")
      list(APPEND settings "-D${name}=${value}")
    endif()
  endforeach()
endif()

# Now, and not during the build, so that a missing dependency is reported at once.
execute_process(
  COMMAND ${run} ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR} -B ${host} ${settings}
          ${COPT_HOST_OPTIONS}
  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
if(NOT status EQUAL 0)
  message(FATAL_ERROR
    "copt cannot be built here. On Debian and its relatives, "
    "${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup installs what it needs.\n${errors}")
endif()

set(patterns base runtime gen tuner libcopt cli)
list(TRANSFORM patterns APPEND "/*.[ch]")
file(GLOB_RECURSE sources ${patterns})
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
add_custom_command(OUTPUT ${host}/built BYPRODUCTS ${program}
  COMMAND ${run} ${CMAKE_COMMAND} --build ${host} --target copt-gen --parallel ${cores}
  COMMAND ${CMAKE_COMMAND} -E touch ${host}/built
  DEPENDS ${sources} ${host}/CMakeCache.txt
  COMMENT "Building copt-gen" VERBATIM USES_TERMINAL)
add_custom_target(copt-gen DEPENDS ${host}/built)

add_executable(copt::copt-gen IMPORTED GLOBAL)
set_target_properties(copt::copt-gen PROPERTIES IMPORTED_LOCATION ${program})
add_dependencies(copt::copt-gen copt-gen)
include(${CMAKE_CURRENT_LIST_DIR}/package/coptAddLibrary.cmake)
