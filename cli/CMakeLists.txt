add_subdirectory(arguments)
add_subdirectory(perf)

# The build tree has the layout of an installed prefix, so copt-gen finds its parts alike in both.
file(GLOB sources CONFIGURE_DEPENDS gen/*.c)
add_executable(copt-gen ${sources})
target_link_libraries(copt-gen PRIVATE copt copt_arguments)
set_target_properties(copt-gen PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                          INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(copt-gen copt-worker libcopt)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/copt)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/templates ${PROJECT_BINARY_DIR}/share/copt/templates SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/specs/blas ${PROJECT_BINARY_DIR}/share/copt/blas SYMBOLIC)

copt_install_program(copt-gen)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/templates DESTINATION share/copt FILES_MATCHING PATTERN *.lua)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/specs/blas DESTINATION share/copt)
