# shellcheck shell=bash
# Sourced by the other scripts: moves to the repository's root and names the shared folders.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that Debian does not package. Checkouts share them.
export COPT_DEPS_DIR=${COPT_DEPS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/copt-deps}

# configure [CMAKE_OPTION...]: keeps the generator of a build folder that already exists.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING "$@"
}

# build [TARGET]
build() {
    cmake --build build --parallel "$(nproc)" ${1:+--target "$1"}
}
