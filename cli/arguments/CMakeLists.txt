copt_layer(copt_arguments copt_base)
