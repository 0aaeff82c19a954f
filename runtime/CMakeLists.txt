copt_layer(copt_runtime)
