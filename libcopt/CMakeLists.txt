copt_layer(copt copt_tuner PkgConfig::FFI ${CMAKE_DL_LIBS})
target_compile_definitions(copt PRIVATE COPT_CLANG="${COPT_CLANG}")

# The one public header is copt.h, with what it has in common with generated headers written out.
file(READ copt.h header)
file(READ ${PROJECT_SOURCE_DIR}/runtime/public.h common)
string(REPLACE "#include \"runtime/public.h\"\n" "${common}" header "${header}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/copt.h CONTENT "@header@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS copt.h)
install(FILES ${PROJECT_BINARY_DIR}/include/copt.h DESTINATION include)

# libcopt.so exports the functions of that header, and the tables by which all copies of the
# runtime in a program agree on one pool, one allocator and one set of counters.
string(REGEX MATCHALL "\n[a-z][a-z0-9_ ]*[ *]copt_[a-z_]+\\(" exports "${header}")
list(TRANSFORM exports REPLACE ".*[ *](copt_[a-z_]+)\\(" "\\1")
list(APPEND exports copt_shared copt_profiler copt_arrays)
set(script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @exports@; local: *; };\n" @ONLY)
list(TRANSFORM exports PREPEND "LINKER:--undefined=")

add_library(libcopt SHARED api/compile.c)
target_link_libraries(libcopt PRIVATE copt)
target_include_directories(libcopt INTERFACE ${PROJECT_BINARY_DIR}/include)
# LLVM keeps global state that does not survive being loaded twice, so dlclose leaves it in place.
target_link_options(libcopt PRIVATE ${exports} LINKER:--version-script=${script}
                    LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(libcopt PROPERTIES OUTPUT_NAME copt VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${script}
  INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(libcopt copt-worker)
install(TARGETS libcopt LIBRARY DESTINATION lib)
