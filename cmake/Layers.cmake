# The options that all of copt's own C shares, and one library for each top folder.
add_library(copt_options INTERFACE)
target_include_directories(copt_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(copt_options INTERFACE _GNU_SOURCE COPT_VERSION="${PROJECT_VERSION}")
target_compile_options(copt_options INTERFACE -Wall -Wextra $<$<BOOL:${COPT_WERROR}>:-Werror>)
target_link_libraries(copt_options INTERFACE Threads::Threads m)

# A static library of every C file under the current folder but the `main.c`s.
function(copt_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC copt_options ${ARGN})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE copt_options ${ARGN})
  endif()
endfunction()
