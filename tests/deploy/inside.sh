# shellcheck shell=bash
# What a user would do on a fresh machine. Runs inside the roots that roots.sh makes.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

fail() {
  echo "Failed: $*" >&2
  exit 1
}

add() {
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# cut_out_the_cup [OPTION...]: with its saucer, it covers over half of its 162,000-pixel box.
cut_out_the_cup() {
  local picture area
  for picture in /exchange/cup.*; do
    area=$(kerf segment "$picture" --box 68,10,420,386 --json --quiet "$@" |
      grep -oP '"area": ?\K\d+')
    echo "$picture: $area pixels"
    ((area > 80000 && area < 145000)) || fail "that is not the cup"
  done
}

# use_installation PREFIX
use_installation() {
  local component address server
  cut_out_the_cup
  protoc -I "$1/share/kerf/proto" -o /dev/null kerf/v1/kerf.proto
  for component in client core; do
    cmake -S /exchange/consumer -B "/tmp/$component" -G Ninja -DCOMPONENT="$component"
    cmake --build "/tmp/$component"
  done
  /tmp/core/consumer
  kerf-server --grpc-address 127.0.0.1:0 --metrics-address 127.0.0.1:0 2>/tmp/log &
  server=$!
  until address=$(grep -oPm1 '"grpc_address":"\K[^"]+' /tmp/log); do
    kill -0 "$server"
    sleep 0.1
  done
  /tmp/client/consumer "$address"
  kill "$server"
  wait "$server"
}

from_clone() {
  add git
  git clone --quiet file:///origin /src
  cd /src
  echo 'set(CMAKE_COMPILE_WARNING_AS_ERROR ON)' >/tmp/strict.cmake
  CMAKE_TOOLCHAIN_FILE=/tmp/strict.cmake scripts/demo
  [[ -s out/demo/cutout.png && -s out/demo/regions.png ]] || fail "the demo left no pictures"
  grep -hv '^#' scripts/packages/*.txt | xargs apt-get install --simulate >/dev/null
  cmake --install build >/dev/null
  cpack --config build/CPackConfig.cmake -B build
  cp build/*.deb /exchange
  # The installation must not lean on the tree that it came from.
  cd /
  mv /src /moved
  use_installation /usr/local
}

from_deb() {
  local package
  add /exchange/*.deb
  cut_out_the_cup
  for package in $(dpkg-query -W -f '${Depends}' kerf | sed 's/([^)]*)//g; s/[,|]/ /g'); do
    grep -qF "\`$package\`" /usr/share/doc/kerf/THIRD_PARTY.md || fail "no licence for $package"
  done
  # shellcheck disable=SC2046
  add cmake g++ ninja-build $(dpkg-query -W -f '${Suggests}' kerf | tr -d ,)
  use_installation /usr
}

# as_container ENTRYPOINT HEALTHCHECK
as_container() {
  local server
  ((EUID != 0)) || fail "the image runs as root"
  ! touch /tmp/file 2>/dev/null || fail "the root can be written to"
  ! command -v c++ cmake || fail "the image holds build tools"
  ! $2 || fail "the health check passes with no server"
  $1 &
  server=$!
  until $2; do
    kill -0 "$server"
    sleep 0.2
  done
  cut_out_the_cup --server 127.0.0.1:50051
  kill "$server"
  wait "$server"
}

"$@"
