copt_layer(copt_generator copt_base copt_runtime PkgConfig::YAML PkgConfig::LUA copt_llvm)
