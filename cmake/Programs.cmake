# Installs a program whose command line is a table of cli/arguments, with the man page and the
# shells' completions that the program itself prints.
function(copt_install_program name)
  install(TARGETS ${name} DESTINATION bin)
  set(formats man bash zsh fish)
  set(paths man/man1/${name}.1 bash-completion/completions/${name} zsh/site-functions/_${name}
            fish/vendor_completions.d/${name}.fish)
  foreach(format path IN ZIP_LISTS formats paths)
    set(file ${PROJECT_BINARY_DIR}/share/${path})
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM
      COMMAND ${name} --help=${format} > ${file})
    install(FILES ${file} DESTINATION share/${folder})
  endforeach()
endfunction()
