# shellcheck shell=bash disable=SC2154  # scripts/check-deploy sets $root and $work.
# The checks that start from a fresh Debian 12: the image, and the packages.
# Both borrow this machine's ccache, and compile as .ci/run does so that it hits.

make_base() {
  install_packages build test deploy
  if [[ ! -e $work/base.done ]]; then
    rm -rf "$work/base"
    debootstrap --variant=minbase bookworm "$work/base"
    # As in Debian's own images: security updates, no service starts, and dpkg does not sync.
    echo 'deb http://deb.debian.org/debian-security bookworm-security main' \
      >>"$work/base/etc/apt/sources.list"
    install <(printf '#!/bin/sh\nexit 101\n') "$work/base/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$work/base/etc/dpkg/dpkg.cfg.d/unsafe-io"
    chroot "$work/base" apt-get clean
    mkdir -p "$work"/base/{ccache,exchange,origin,root/.config/ccache}
    printf 'cache_dir = /ccache\nbase_dir = /src\nhash_dir = false\nmax_size = 0\n' \
      >"$work/base/root/.config/ccache/ccache.conf"
    touch "$work/base.done"
  fi
  cache=$(ccache --get-config cache_dir)
  mkdir -p "$cache" "$work/exchange"
  cp -r tests/deploy/{consumer,inside.sh} "$work/exchange"
  /usr/bin/python3 - "$work/exchange" <<'PYTHON'
import sys
from PIL import Image
with Image.open("/usr/lib/python3/dist-packages/skimage/data/coffee.png") as photograph:
    for extension in "jpg", "png", "tiff", "webp":
        photograph.save(f"{sys.argv[1]}/cup.{extension}")
PYTHON
}

# in_root FOLDER MOUNT_OPTION COMMAND...: with its own mounts and processes, and no network if "ro".
in_root() {
  local namespaces=(--mount --pid --fork)
  [[ $2 == rw ]] || namespaces+=(--net)
  # shellcheck disable=SC2016
  unshare "${namespaces[@]}" bash -ec '
    folder=$1 option=$2 cache=$3 exchange=$4 origin=$5
    mount --bind -o "$option" "$folder" "$folder"
    mount -t proc proc "$folder/proc"
    mount --bind -o "$option" "$cache" "$folder/ccache"
    mount --bind -o "$option" "$exchange" "$folder/exchange"
    mount --bind -o ro "$origin" "$folder/origin"
    [[ $option == rw ]] || ip link set lo up
    exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin "${@:6}"
  ' - "$1" "$2" "$cache" "$work/exchange" "$root" "${@:3}"
}

# in_fresh_root STEP: runs a function of inside.sh in a copy of the base.
in_fresh_root() {
  rm -rf "${work:?}/$1"
  cp -a "$work/base" "$work/$1"
  in_root "$work/$1" rw chroot "$work/$1" bash /exchange/inside.sh "$1"
}

check_package() {
  make_base
  rm -f "$work"/exchange/*.deb
  in_fresh_root from_clone
  in_fresh_root from_deb
}

builder() {
  buildah --root "$work/images" --runroot "$work/images-run" --storage-driver vfs "$@"
}

# setting QUERY: from the image's configuration.
setting() {
  builder inspect --type image kerf | jq -r ".Docker.config | $1"
}

check_image() {
  local container folder environment
  make_base
  rm -rf "$work"/images{,-run}
  container=$(builder from scratch)
  builder add --quiet "$container" "$work/base" /
  builder config --env LANG=C.UTF-8 --env PATH=/usr/local/bin:/usr/sbin:/usr/bin "$container"
  builder commit --quiet --rm "$container" debian:bookworm-slim
  builder build --isolation chroot --pull-never --format docker --volume "$cache:/ccache" \
    --build-arg CMAKE_OPTIONS=-DCMAKE_COMPILE_WARNING_AS_ERROR=ON --tag kerf .
  builder images

  # buildah cannot run an image on a read-only root, so its settings are applied here.
  folder=$(builder mount "$(builder from --pull-never kerf)")
  mapfile -t environment < <(setting '.Env[]')
  in_root "$folder" ro "${environment[@]}" chroot --userspec "$(setting .User)" "$folder" \
    bash /exchange/inside.sh as_container \
    "$(setting '.Entrypoint | join(" ")')" "$(setting '.Healthcheck.Test[1:] | join(" ")')"
}
