copt_layer(copt_tuner copt_generator copt_runtime PkgConfig::SQLITE PkgConfig::HWLOC)

# The loop that makes timed calls must cost the same in every kind of build.
set_source_files_properties(worker/runnable.c PROPERTIES COMPILE_OPTIONS -O2)

# The verifier's work budgets stand for time, so it is optimised in every kind of build.
file(GLOB arithmetic CONFIGURE_DEPENDS reference/*.c verify/*.c)
set_source_files_properties(${arithmetic} PROPERTIES COMPILE_OPTIONS "-O2;-fno-semantic-interposition")

add_executable(copt-worker worker/main.c)
target_link_libraries(copt-worker PRIVATE copt_tuner)
set_target_properties(copt-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/copt INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS copt-worker RUNTIME DESTINATION libexec/copt)

# Only this program links to MPI, so copt-gen starts where there is none.
option(COPT_MPI "Build copt-gen's --mpi, where Open MPI is installed" ON)
pkg_search_module(MPI QUIET IMPORTED_TARGET ompi-c mpi-c)
if(COPT_MPI AND MPI_FOUND)
  add_executable(copt-mpi cluster/mpi/main.c)
  target_link_libraries(copt-mpi PRIVATE copt_tuner PkgConfig::MPI)
  target_link_options(copt-mpi PRIVATE LINKER:--as-needed)
  set_target_properties(copt-mpi PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/copt INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(copt-worker copt-mpi)
  install(TARGETS copt-mpi RUNTIME DESTINATION libexec/copt)
else()
  message(STATUS "No MPI: copt-gen will refuse --mpi")
endif()

# The report's skeleton and style, as lists of bytes for page.c.
foreach(name page.html page.css)
  copt_embed(tuner/report/${name}.inc report/${name})
endforeach()
