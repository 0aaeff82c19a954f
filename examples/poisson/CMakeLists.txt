cmake_minimum_required(VERSION 3.20)
project(poisson LANGUAGES C)

find_package(copt REQUIRED)

option(POISSON_OPENCL "Also solve on an OpenCL device" OFF)
set(KERNEL_OPTIONS "" CACHE STRING "More arguments for copt-gen, such as --threads;1")

add_library(solver STATIC cpu.c)
set(targets native)
if(POISSON_OPENCL)
  find_package(OpenCL REQUIRED)
  list(APPEND targets opencl)
  target_sources(solver PRIVATE device.c)
  target_compile_definitions(solver PUBLIC POISSON_OPENCL)
  target_link_libraries(solver PRIVATE OpenCL::OpenCL)
endif()

copt_add_library(gradients SPECS start.yaml iterate.yaml TARGETS ${targets}
  LOCK ${CMAKE_CURRENT_BINARY_DIR}/gradients.lock OPTIONS ${KERNEL_OPTIONS})
target_link_libraries(solver PRIVATE gradients)

add_executable(poisson main.c)
target_link_libraries(poisson PRIVATE solver m)
