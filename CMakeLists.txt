cmake_minimum_required(VERSION 3.20)
project(copt VERSION 0.1.0 LANGUAGES C)

option(COPT_WERROR "Treat compiler warnings as errors" OFF)
option(COPT_TESTS "Build the tests, where Criterion is installed" ON)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(folder base runtime gen tuner libcopt cli bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(COPT_TESTS AND CRITERION_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
