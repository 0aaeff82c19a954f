copt_layer(copt_base PkgConfig::XXHASH)
