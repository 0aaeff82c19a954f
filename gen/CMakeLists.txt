copt_layer(copt_generator copt_base copt_runtime PkgConfig::YAML PkgConfig::LUA copt_llvm)

# The support code of generated Python modules, each file after those that it imports.
set(python_bytes)
foreach(name formulas parameters fit calls)
  file(READ bindings/python/${name}.py content HEX)
  string(REGEX REPLACE "(..)" "0x\\1," content "${content}0a")
  string(APPEND python_bytes "${content}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bindings/python/${name}.py)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/gen/bindings/python.inc
     CONTENT "${python_bytes}")
