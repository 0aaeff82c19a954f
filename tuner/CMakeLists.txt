copt_layer(copt_tuner copt_generator copt_runtime PkgConfig::SQLITE PkgConfig::HWLOC)
