copt_layer(copt_generator copt_base PkgConfig::YAML PkgConfig::LUA copt_llvm)
