# shellcheck shell=bash
# Sourced by the other scripts: moves to the repository's root and sets what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that Debian does not package. Checkouts share them.
export COPT_DEPS_DIR=${COPT_DEPS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/copt-deps}

# For a new build folder; one that exists keeps its generator.
export CMAKE_GENERATOR=Ninja
