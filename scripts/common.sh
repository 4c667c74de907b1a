# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the repository's root, and the steps that they share.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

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

# configure [CMAKE_OPTION...]: options persist in build/ from one call to the next.
configure() {
  cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "$@" >&2
}

# build TARGET...
build() {
  ninja -C "$root/build" -j "$(nproc)" "$@" >&2
}

# Leaves the API's Python modules in build/python.
generate_python() {
  mkdir -p "$root/build/python"
  protoc -I "$root/proto" --plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)" \
    --{python,pyi,grpc}_out="$root/build/python" "$root"/proto/kerf/v1/*.proto
}
