#   cmake -S examples/cmake -B out -DCMAKE_PREFIX_PATH=WHERE_COPT_IS && cmake --build out && out/app
#
# With -DCOPT_GIT_URL=URL instead, the build fetches copt and needs no installed one.
cmake_minimum_required(VERSION 3.20)
project(app LANGUAGES C)

if(COPT_GIT_URL)
  set(COPT_GIT_TAG main CACHE STRING "The commit of copt to build with")
  include(FetchContent)
  FetchContent_Declare(copt GIT_REPOSITORY ${COPT_GIT_URL} GIT_TAG ${COPT_GIT_TAG})
  FetchContent_MakeAvailable(copt)
else()
  find_package(copt REQUIRED)
endif()

# The first build tunes, and writes kernels.lock beside this file. Later ones reuse it.
copt_add_library(kernels SPECS norms.yaml TARGETS native LOCK kernels.lock BUDGET 5)

add_executable(app main.c)
target_link_libraries(app PRIVATE kernels)
