file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(copt-perf ${sources})
target_link_libraries(copt-perf PRIVATE copt copt_arguments)
set_target_properties(copt-perf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                           INSTALL_RPATH_USE_LINK_PATH ON)
copt_install_program(copt-perf)
