# A project of its own, since it needs clang and only the readers. scripts/fuzz builds it.
cmake_minimum_required(VERSION 3.20)
project(copt_fuzz LANGUAGES C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 libxxhash)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(patterns base/*.c gen/check/*.c gen/formula/*.c gen/kernel/*.c gen/prove/*.c gen/spec/*.c
    libcopt/profile.c tuner/lock/lock.c tuner/lock/read.c tuner/reference/interval.c
    tuner/reference/integer.c tuner/reference/layout.c tuner/reference/philox.c
    tuner/reference/function.c tuner/reference/real.c
    tuner/verify/market.c tuner/verify/npy.c tests/fuzz/readers.c)
list(TRANSFORM patterns PREPEND ${root}/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

find_package(Threads REQUIRED)
include(${root}/cmake/Layers.cmake)
copt_embed(gen/check/library_names.inc ${root}/gen/check/library_names.txt)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(fuzz main.c ${sources})
target_include_directories(fuzz PRIVATE ${root} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(fuzz PRIVATE _GNU_SOURCE COPT_VERSION="0" COPT_ARENA_BLOCKS_APART)
target_compile_options(fuzz PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(fuzz PRIVATE ${sanitizers} LINKER:--wrap=mmap,--wrap=munmap)
target_link_libraries(fuzz PRIVATE PkgConfig::LIBRARIES m)
