# find_package(copt) gives the program copt::copt-gen, the library copt::copt and the function
# copt_add_library.
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(copt_FOUND FALSE)
  set(copt_NOT_FOUND_MESSAGE "copt needs CMake 3.20 or later")
  return()
endif()

if(NOT TARGET copt::copt-gen)
  # Links are followed, since on many systems /lib leads to /usr/lib.
  get_filename_component(_copt_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_copt_program "${_copt_folder}/../../../bin/copt-gen" ABSOLUTE)
  if(NOT EXISTS "${_copt_program}")
    set(copt_FOUND FALSE)
    set(copt_NOT_FOUND_MESSAGE "copt's installation lacks ${_copt_program}")
    return()
  endif()
  # Global like the function, which any folder of the project may call.
  add_executable(copt::copt-gen IMPORTED GLOBAL)
  set_target_properties(copt::copt-gen PROPERTIES IMPORTED_LOCATION "${_copt_program}")
  get_filename_component(_copt_prefix "${_copt_folder}/../../.." ABSOLUTE)
  add_library(copt::copt SHARED IMPORTED GLOBAL)
  set_target_properties(copt::copt PROPERTIES
    IMPORTED_LOCATION "${_copt_prefix}/lib/libcopt.so.0" IMPORTED_SONAME libcopt.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_copt_prefix}/include")
  unset(_copt_prefix)
  unset(_copt_folder)
  unset(_copt_program)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/coptAddLibrary.cmake")
