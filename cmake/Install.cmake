# What other builds find copt by. The files are laid out in the build tree as in a prefix, so that
# it serves as one too.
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

install(FILES docs/spec.schema.json DESTINATION share/copt)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs/spec.schema.json
     ${PROJECT_BINARY_DIR}/share/copt/spec.schema.json SYMBOLIC)
install(FILES README.md DESTINATION share/doc/copt)
install(DIRECTORY docs examples specs DESTINATION share/doc/copt PATTERN *.lock EXCLUDE)

# `cpack` in the build folder makes a Debian package and a tarball.
find_program(COPT_DPKG_SHLIBDEPS dpkg-shlibdeps)
set(CPACK_GENERATOR TGZ)
if(COPT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "copt maintainers <maintainers@copt.invalid>"
    CACHE STRING "Who answers for the Debian package")
set(CPACK_PACKAGE_FILE_NAME copt-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "\
From a formula in a YAML file, copt generates tiled, vectorised, fused and
threaded variants of a kernel, checks each against a reference, times them,
and writes the fastest as a static library with a C header, for the CPU or
for a GPU through OpenCL.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian/Policy.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# clang and the OpenCL loader are found at run time, so dpkg-shlibdeps cannot see them.
# Policy.cmake adds what it does see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-19)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.20), ocl-icd-libopencl1, pkgconf, qemu-user, lld-19")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
