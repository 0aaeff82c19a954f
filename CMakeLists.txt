cmake_minimum_required(VERSION 3.20)
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

project(copt VERSION 0.1.0 DESCRIPTION "auto-tuning compiler for numerical kernels" LANGUAGES C)

option(COPT_WERROR "Treat compiler warnings as errors" OFF)
option(COPT_TESTS "Build the tests, where Criterion is installed" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Programs.cmake)

foreach(folder base runtime gen tuner libcopt cli bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

include(cmake/Install.cmake)

if(COPT_TESTS AND CRITERION_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
