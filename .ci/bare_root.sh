#!/usr/bin/env bash
# Follows the README in a minimal Debian root, which holds nothing that we might lean on unawares.
# It exits with 77 where no such root can be made.
set -euo pipefail
cd "$(dirname "$0")/.."
source cmake/setup.sh

skip() { echo "Skipped: no minimal Debian root can be made here, since $1." && exit 77; }

((EUID == 0)) || skip "that takes root"
command -v apt-get >/dev/null || skip "there is no apt"
isolated=(unshare --mount --pid --fork --kill-child)
"${isolated[@]}" --mount-proc true || skip "mounts are not allowed"
need debootstrap
command -v debootstrap >/dev/null || skip "debootstrap is missing"

apt-get -qq update || true
suite=$(source /etc/os-release && echo "${VERSION_CODENAME:-}")
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $suite" | sed -n 1p)
[[ -n $mirror ]] || skip "apt has no mirror of Debian"
eval "$(apt-config shell proxy Acquire::http::Proxy)"
[[ -z ${proxy:-} ]] || export http_proxy=$proxy

root=$(mktemp -d /var/tmp/troupe-root.XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
"${isolated[@]}" debootstrap --variant=minbase "$suite" "$root" "$mirror" >"$root/log" ||
  { tail "$root/log" && skip "debootstrap failed"; }
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
cp /etc/hosts /etc/resolv.conf "$root/etc"
mkdir "$root/troupe"
git ls-files -z --cached --others --exclude-standard |
  tar -c --null --ignore-failed-read -T - | tar -x -C "$root/troupe"

cat >"$root/readme.sh" <<'END'
set -euxo pipefail
cd /troupe
./run demo | tee /demo.log
[[ $(ls *.safetensors | wc -l) == 2 ]]
bash tests/package/readme_project.sh /mine
(cd /mine && cmake -B build && cmake --build build && build/mine) | grep -E '^(19..|2000) of 2000'
./run test -DTROUPE_WERROR=ON
# The demo went without MPI, which came with the tests' packages.
[[ -f build/libexec/troupe/mpi.so ]]
END

# The mounts end with their namespace.
"${isolated[@]}" bash -ec '
  mount -t proc proc "$0/proc"
  for folder in dev sys; do mount --rbind "/$folder" "$0/$folder"; done
  chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin ${http_proxy:+http_proxy="$http_proxy"} \
    bash /readme.sh' "$root"
