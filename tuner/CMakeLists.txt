copt_layer(copt_tuner copt_generator copt_runtime PkgConfig::SQLITE PkgConfig::HWLOC)

# The loop that makes timed calls must cost the same in every kind of build.
set_source_files_properties(worker/runnable.c PROPERTIES COMPILE_OPTIONS -O2)
