copt_layer(copt_runtime)

# public.h, as the bytes that gen/package copies into every generated header.
file(READ public.h public_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," public_bytes "${public_bytes}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/runtime/public.inc CONTENT "${public_bytes}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS public.h)
target_include_directories(copt_options INTERFACE ${PROJECT_BINARY_DIR}/generated)

# The objects that ship inside generated libraries. Their flags are fixed, so that they are the same
# bytes whatever the build type, compiler or folder of copt itself. objects.inc lists them.
file(GLOB_RECURSE shipped CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.c)
# Sources that programs link together ship as one object, which saves headers and symbols. No other
# object needs the symbols of an inner one.
set(beside_shared cores)
set(inside_shared parallel pool scratch)
set(beside_profile cpu status)
foreach(name symbols ${beside_shared} ${inside_shared} ${beside_profile})
  list(REMOVE_ITEM shipped runtime/${name}.c)
endforeach()
list(TRANSFORM shipped REPLACE "runtime/(.*)\\.c" "\"\\1.o\"," OUTPUT_VARIABLE object_names)
list(JOIN object_names "" object_names)
string(REPLACE "/" "-" object_names "${object_names}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/runtime/objects.inc
     CONTENT "${object_names}\n")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h ${PROJECT_SOURCE_DIR}/tuner/emulate/guest/*.h)

# OpenCL's headers serve every architecture, unlike the C library's that may lie beside them.
set(opencl_headers ${PROJECT_BINARY_DIR}/generated/opencl)
file(MAKE_DIRECTORY ${opencl_headers})
file(CREATE_LINK ${COPT_OPENCL_HEADERS}/CL ${opencl_headers}/CL SYMBOLIC)
target_include_directories(copt_options SYSTEM INTERFACE ${opencl_headers})
set(flags -std=c17 -O2 -fPIC -fno-ident -fno-addrsig -fno-stack-protector
          -isystem ${opencl_headers}
          -Wall -Wextra -I. -D_GNU_SOURCE "-DCOPT_VERSION=\"${PROJECT_VERSION}\"")
set(flags_aarch64 -mno-outline-atomics)
set(flags_guest -ffreestanding)
foreach(name arrays cores cpu pinning profile status) # no ordinary call spends time in these
  set(flags_${name} -Oz -fno-asynchronous-unwind-tables)
endforeach()

# Sets `commands` to those that make `object` of runtime/`name`.c and the sources that join it.
function(copt_join_runtime name object)
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${architecture}/${name})
  file(MAKE_DIRECTORY ${work})
  set(steps)
  foreach(part ${name} ${beside_${name}} ${inside_${name}})
    list(APPEND steps COMMAND ${compile} ${flags} ${flags_${architecture}} ${flags_${part}}
         -emit-llvm -c runtime/${part}.c -o ${work}/${part})
  endforeach()
  set(link COMMAND ${CMAKE_COMMAND} -E chdir ${work} ${COPT_LLVM_LINK})
  list(APPEND steps ${link} ${name} ${beside_${name}} -o joined.bc)
  if(inside_${name})
    list(APPEND steps ${link} ${inside_${name}} -o inner.bc
                      ${link} --internalize joined.bc inner.bc -o joined.bc)
  endif()
  set(commands ${steps} COMMAND ${COPT_CLANG} --target=${architecture}-linux-gnu -O2 -fPIC
      -fno-addrsig -c ${work}/joined.bc -o ${object} PARENT_SCOPE)
endfunction()

set(objects)
foreach(architecture x86_64 aarch64)
  set(compile ${COPT_CLANG} --target=${architecture}-linux-gnu)
  if(NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(cross_headers /usr/${architecture}-linux-gnu/include)
    if(NOT EXISTS ${cross_headers}/pthread.h)
      message(STATUS "No C library headers for ${architecture}: copt will not generate for it")
      continue()
    endif()
    list(APPEND compile -nostdlibinc -idirafter ${cross_headers})
  endif()
  set(folder lib/copt/runtime/${architecture})
  # The guest stands in for the runtime under qemu, and goes into no library.
  foreach(source ${shipped} tuner/emulate/guest/main.c)
    string(REGEX REPLACE "^runtime/|^tuner/emulate/|(/main)?\\.c$" "" name ${source})
    string(REPLACE "/" "-" name ${name})
    set(object ${PROJECT_BINARY_DIR}/${folder}/${name}.o)
    set(sources ${source})
    set(commands COMMAND ${compile} ${flags} ${flags_${architecture}} ${flags_${name}}
                 -c ${source} -o ${object})
    if(beside_${name})
      set(sources ${name} ${beside_${name}} ${inside_${name}})
      list(TRANSFORM sources REPLACE ".+" "runtime/\\0.c")
      copt_join_runtime(${name} ${object})
    endif()
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${folder}
      ${commands}
      DEPENDS ${sources} ${headers}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
    install(FILES ${object} DESTINATION ${folder})
    list(APPEND objects ${object})
  endforeach()
endforeach()
add_custom_target(copt_runtime_objects ALL DEPENDS ${objects})
add_dependencies(copt_runtime copt_runtime_objects)
