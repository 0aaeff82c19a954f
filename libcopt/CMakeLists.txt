copt_layer(copt copt_tuner)
target_compile_definitions(copt PRIVATE COPT_CLANG="${COPT_CLANG}")
