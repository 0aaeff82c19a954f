# What other builds find copt by. The files are laid out in the build tree as in a prefix, so that it
# serves as one too.
include(CMakePackageConfigHelpers)

set(package lib/cmake/copt)
foreach(name coptConfig.cmake coptAddLibrary.cmake)
  configure_file(cmake/package/${name} ${package}/${name} COPYONLY)
endforeach()
# copt-gen runs on the host, so it suits a project of any word size.
write_basic_package_version_file(${package}/coptConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package})

configure_file(cmake/package/copt.pc.in lib/pkgconfig/copt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/copt.pc DESTINATION lib/pkgconfig)
