copt_layer(copt_generator copt_base copt_runtime PkgConfig::YAML PkgConfig::LUA copt_llvm)

# The support code of generated Python modules, each file after those that it imports.
set(python_files formulas parameters fit calls)
list(TRANSFORM python_files REPLACE ".+" "bindings/python/\\0.py")
copt_embed(gen/bindings/python.inc ${python_files})
copt_embed(gen/check/library_names.inc check/library_names.txt)
