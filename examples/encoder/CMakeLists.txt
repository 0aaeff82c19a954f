cmake_minimum_required(VERSION 3.20)
project(encoder LANGUAGES C)

find_package(copt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TEXT REQUIRED IMPORTED_TARGET jansson libutf8proc)

set(ENCODER_WIDTH 384 CACHE STRING "The model's hidden_size")
set(ENCODER_HEADS 12 CACHE STRING "The model's num_attention_heads")
set(ENCODER_INNER 1536 CACHE STRING "The model's intermediate_size")
set(KERNEL_OPTIONS "" CACHE STRING "More arguments for copt-gen, such as --threads;1")

copt_add_library(bert SPECS embed.yaml layer.yaml pool.yaml
  SET E=${ENCODER_WIDTH} H=${ENCODER_HEADS} F=${ENCODER_INNER}
  LOCK ${CMAKE_CURRENT_BINARY_DIR}/bert.lock OPTIONS ${KERNEL_OPTIONS})

add_library(encoder STATIC encoder.c files.c tensors.c wordpiece.c)
target_compile_definitions(encoder PRIVATE
  ENCODER_WIDTH=${ENCODER_WIDTH} ENCODER_HEADS=${ENCODER_HEADS} ENCODER_INNER=${ENCODER_INNER})
target_link_libraries(encoder PRIVATE bert PkgConfig::TEXT)

add_executable(encode main.c)
target_link_libraries(encode PRIVATE encoder)
