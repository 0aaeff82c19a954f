# copt_add_library(<target> SPECS <spec>... [NAME <name>] [TARGETS <cpu>...] [LOCK <file>]
#                  [BUDGET <seconds>] [THREADS <count>] [SET <size>=<value>...]
#                  [TEMPLATES <folder>...] [OPTIONS <argument>...] [DEPENDS <file or target>...]
#                  [NO_TUNE] [STRICT] [SHARED] [PYTHON] [FORTRAN] [EXCLUDE_FROM_ALL])
#
# Adds a library that copt-gen makes during the build. docs/build.md is the manual. The helpers
# below read the caller's arg_* variables, and append to its `options` and `depends`.
cmake_policy(VERSION 3.20...3.31)

function(_copt_fail message)
  message(FATAL_ERROR "copt_add_library(${target}): ${message}")
endfunction()

function(_copt_check_arguments)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " words)
    _copt_fail("unknown arguments: ${words}")
  endif()
  if(NOT DEFINED arg_SPECS AND NOT arg_OPTIONS MATCHES "--blas")
    _copt_fail("SPECS must name at least one spec")
  endif()
  # An empty list is no fault, so that a variable may hold it.
  foreach(keyword NAME LOCK BUDGET THREADS)
    if(keyword IN_LIST arg_KEYWORDS_MISSING_VALUES)
      _copt_fail("${keyword} needs a value")
    endif()
  endforeach()
  if(arg_STRICT AND NOT DEFINED arg_LOCK)
    _copt_fail("STRICT needs a LOCK")
  endif()
  if(arg_FORTRAN AND NOT CMAKE_Fortran_COMPILER_LOADED)
    _copt_fail("FORTRAN needs a project that enables Fortran")
  endif()
endfunction()

# `native` is the machine that builds, so a cross build starts from its architecture's baseline.
function(_copt_add_targets)
  if(CMAKE_CROSSCOMPILING)
    string(TOLOWER "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}" system)
    if(system MATCHES "^linux (x86_64|amd64)$")
      set(baseline x86-64)
    elseif(system MATCHES "^linux (aarch64|arm64)$")
      set(baseline aarch64)
    else()
      _copt_fail("copt generates for Linux on x86_64 and aarch64, not for '${system}'")
    endif()
    if(arg_TARGETS MATCHES "(^|[;,])native"
       AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
      _copt_fail("this is a cross build, and 'native' is the machine that builds: name the CPUs")
    endif()
    set(cpus ${arg_TARGETS})
    list(FILTER cpus EXCLUDE REGEX "^opencl")
    if(NOT cpus)
      list(APPEND arg_TARGETS ${baseline})
    endif()
  endif()
  if(arg_TARGETS)
    list(JOIN arg_TARGETS "," names)
    set(options ${options} "--target=${names}" PARENT_SCOPE)
  endif()
endfunction()

# The depfile names the templates that exist. This list of them changes when one is added.
function(_copt_add_templates)
  set(found "")
  foreach(path IN LISTS arg_TEMPLATES)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    if(NOT IS_DIRECTORY "${path}")
      _copt_fail("TEMPLATES: ${path} is not a folder")
    endif()
    list(APPEND options "--templates=${path}")
    string(REGEX REPLACE "([[*?])" "[\\1]" pattern "${path}")
    file(GLOB files CONFIGURE_DEPENDS
         "${pattern}/*.lua" "${pattern}/cpu/*.lua" "${pattern}/opencl/*.lua")
    list(APPEND found ${files})
  endforeach()
  file(CONFIGURE OUTPUT "${folder}/templates.txt" CONTENT "@found@\n" @ONLY)
  set(options ${options} PARENT_SCOPE)
  set(depends ${depends} "${folder}/templates.txt" PARENT_SCOPE)
endfunction()

function(_copt_add_options)
  foreach(path IN LISTS arg_SPECS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND options "${path}")
    list(APPEND depends "${path}")
  endforeach()
  # Only the depfile names the lock. As an input it would have to exist before the first build, and
  # as an output `clean` would delete it.
  if(DEFINED arg_LOCK)
    cmake_path(ABSOLUTE_PATH arg_LOCK NORMALIZE)
  endif()
  foreach(keyword NAME LOCK BUDGET THREADS SET)
    string(TOLOWER ${keyword} flag)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND options "--${flag}=${value}")
    endforeach()
  endforeach()
  foreach(flag no-tune strict python fortran)
    string(MAKE_C_IDENTIFIER ${flag} keyword)
    string(TOUPPER ${keyword} keyword)
    if(arg_${keyword})
      list(APPEND options --${flag})
    endif()
  endforeach()
  set(options ${options} ${arg_OPTIONS} PARENT_SCOPE)
  set(depends ${depends} PARENT_SCOPE)
endfunction()

function(_copt_add_command)
  # Ninja runs one command at a time on the terminal, where a search can show its progress.
  set(terminal USES_TERMINAL)
  if(arg_NO_TUNE OR arg_STRICT)
    set(terminal "")
  endif()
  # CMake's Makefiles add each new depfile to those before it, so a source that is gone would keep
  # the library out of date for ever.
  set(forget "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f
               "CMakeFiles/${target}.dir/compiler_depend.internal")
  endif()
  # Ninja trusts its log over dates, so only a missing output shows it that a run was killed.
  set(finished "${folder}/finished")
  add_custom_command(OUTPUT ${ARGN} "${finished}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${finished}"
    COMMAND copt::copt-gen -o "${folder}" --depfile "${folder}/${arg_NAME}.d" ${options}
    COMMAND "${CMAKE_COMMAND}" -E touch "${finished}"
    ${forget}
    DEPENDS ${depends} "$<TARGET_FILE:copt::copt-gen>"
    DEPFILE "${folder}/${arg_NAME}.d"
    COMMENT "Generating kernels for ${target}"
    VERBATIM ${terminal})
endfunction()

# A real target, not an imported one, so that it can be built by name, installed and exported.
function(_copt_add_target archive header)
  if(arg_SHARED)
    add_library(${target} SHARED "${header}")
    target_link_libraries(${target} PRIVATE -Wl,--whole-archive "${archive}" -Wl,--no-whole-archive)
  else()
    # CMake archives the archive, which gives the rule its dependency; the copy then replaces that.
    add_library(${target} STATIC "${archive}" "${header}")
    set_source_files_properties("${archive}" PROPERTIES EXTERNAL_OBJECT TRUE)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy "${archive}" "$<TARGET_FILE:${target}>")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
  if(NOT languages)
    _copt_fail("the project must enable C, CXX or Fortran")
  endif()
  list(GET languages 0 language)
  set_target_properties(${target} PROPERTIES
    LINKER_LANGUAGE ${language} PUBLIC_HEADER "${header}" COPT_OUTPUT_DIRECTORY "${folder}")
  if(arg_EXCLUDE_FROM_ALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${target} PRIVATE -lm -lpthread)
endfunction()

# It compiles a copy, since two targets that list the outputs of one command would each run it.
function(_copt_add_fortran)
  set(source "${folder}/fortran/${arg_NAME}.f90")
  add_custom_command(OUTPUT "${source}" DEPENDS ${target} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/${arg_NAME}.f90" "${source}")
  add_library(${target}_fortran STATIC "${source}")
  set_target_properties(${target}_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${folder}/fortran" POSITION_INDEPENDENT_CODE TRUE
    EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL})
  target_include_directories(${target}_fortran INTERFACE "$<BUILD_INTERFACE:${folder}/fortran>")
  target_link_libraries(${target}_fortran PUBLIC ${target})
endfunction()

function(copt_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_TUNE;STRICT;SHARED;PYTHON;FORTRAN;EXCLUDE_FROM_ALL"
                        "NAME;LOCK;BUDGET;THREADS" "SPECS;TARGETS;SET;TEMPLATES;OPTIONS;DEPENDS")
  _copt_check_arguments()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER "${target}" arg_NAME)
  endif()
  if(COPT_NO_TUNE)
    set(arg_NO_TUNE TRUE)
  endif()
  if(COPT_STRICT AND DEFINED arg_LOCK)
    set(arg_STRICT TRUE)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.copt")
  set(archive "${folder}/lib${arg_NAME}.a")
  set(header "${folder}/${arg_NAME}.h")
  set(options "")
  set(depends ${arg_DEPENDS})
  _copt_add_targets()
  _copt_add_templates()
  _copt_add_options()
  set(outputs "${archive}" "${header}")
  if(arg_PYTHON)
    list(APPEND outputs "${folder}/${arg_NAME}.py" "${folder}/lib${arg_NAME}.so")
  endif()
  if(arg_FORTRAN)
    list(APPEND outputs "${folder}/${arg_NAME}.f90")
  endif()
  _copt_add_command(${outputs})
  _copt_add_target("${archive}" "${header}")
  if(arg_FORTRAN)
    _copt_add_fortran()
  endif()
endfunction()
