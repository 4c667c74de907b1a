# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the repository's root, and the steps that they share.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tree=$root/build

# install_packages LIST...: installs whatever scripts/packages/LIST.txt names and the machine lacks.
install_packages() {
  local missing list sudo=()
  mapfile -t missing < <(
    for list in "$@"; do grep -v '^#' "$root/scripts/packages/$list.txt"; done | sort -u |
      grep -vxFf <(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr -s ' ,' '\n'))
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_node_modules() {
  [[ $root/node_modules -nt $root/package-lock.json ]] ||
    (cd "$root" && npm ci --no-audit --no-fund)
}

# configure [CMAKE_OPTION...]: options persist in the tree from one call to the next.
configure() {
  cmake -S "$root" -B "$tree" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$@" >&2
}

# configure_sanitized address|thread: moves to that sanitizer's own tree, below build/.
configure_sanitized() {
  tree=$root/build/$1
  configure -DCMAKE_BUILD_TYPE=None -DKERF_SANITIZE="$1" \
    -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
}

# build TARGET...
build() {
  ninja -C "$tree" -j "$(nproc)" "$@" >&2
}

# Leaves the API's Python modules in build/python.
generate_python() {
  mkdir -p "$root/build/python"
  protoc -I "$root/proto" --plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)" \
    --{python,pyi,grpc}_out="$root/build/python" "$root"/proto/kerf/v1/*.proto
}
