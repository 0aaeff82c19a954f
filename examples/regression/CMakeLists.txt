cmake_minimum_required(VERSION 3.20)
project(regression LANGUAGES C)

find_package(copt REQUIRED)
add_executable(regression main.c trees.c)
target_link_libraries(regression PRIVATE copt::copt m)
