#   PKG_CONFIG_PATH=WHERE_COPT_IS/lib/pkgconfig meson setup out && meson compile -C out && out/app
project('app', 'c', meson_version: '>= 0.60')

# pkg-config escapes the spaces in a path, and Meson leaves them so.
copt_path = dependency('copt', native: true).get_variable('copt_gen').replace('\\ ', ' ')
copt_gen = find_program(copt_path, native: true)

# The first build tunes, and writes kernels.lock. The depfile adds it, data files and templates.
generated = custom_target(
  input: 'norms.yaml',
  output: ['libkernels.a', 'kernels.h'],
  depfile: 'kernels.d',
  command: [
    copt_gen, '@INPUT@', '--name', 'kernels', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@',
    '--lock', meson.current_source_dir() / 'kernels.lock', get_option('copt_flags'),
  ],
  console: true,
)
kernels = declare_dependency(
  sources: generated[1],
  link_with: generated[0],
  include_directories: '.',
  dependencies: [dependency('threads'), meson.get_compiler('c').find_library('m')],
)

executable('app', 'main.c', dependencies: kernels)
