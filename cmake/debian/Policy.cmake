# CPack runs this on the installed files, before it packs them. It does what Debian's policy asks.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
set(doc "${usr}/share/doc/copt")

# Debian's LLVM is on the loader's own path.
file(GLOB programs "${usr}/bin/*" "${usr}/libexec/copt/*" "${usr}/lib/*.so*")
foreach(program IN LISTS programs)
  file(RPATH_REMOVE FILE "${program}")
endforeach()

# Only --mpi needs MPI, so that is suggested. CPack's own scan would make it a dependency.
set(optional ${programs})
list(FILTER programs EXCLUDE REGEX "/copt-mpi$")
list(FILTER optional INCLUDE REGEX "/copt-mpi$")
file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "")
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${programs} -dSuggests ${optional}
  WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}" OUTPUT_VARIABLE found ERROR_VARIABLE errors)
if(NOT found MATCHES "shlibs:Depends=([^\n]+)")
  message(FATAL_ERROR "dpkg-shlibdeps failed:\n${errors}")
endif()
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_1}")
if(found MATCHES "shlibs:Suggests=([^\n]+)")
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", ${CMAKE_MATCH_1}, openmpi-bin")
endif()

file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
file(RENAME "${usr}/lib/pkgconfig" "${usr}/share/pkgconfig")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file("${CMAKE_CURRENT_LIST_DIR}/changelog.in" "${doc}/changelog" NO_SOURCE_PERMISSIONS)
configure_file("${CMAKE_CURRENT_LIST_DIR}/copyright" "${doc}/copyright" NO_SOURCE_PERMISSIONS)
configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${usr}/share/lintian/overrides/copt"
               NO_SOURCE_PERMISSIONS)

file(GLOB pages "${usr}/share/man/man1/*.1")
execute_process(COMMAND gzip -9 --no-name "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
