# Sourced by ./run and .ci/run: what each job needs, and how to get it.

library_packages=(g++ cmake make ninja-build libeigen3-dev)
command_packages=("${library_packages[@]}" zlib1g-dev nlohmann-json3-dev libcli11-dev libmatio-dev
  libprotozero-dev)
test_packages=("${command_packages[@]}" catch2 librapidcheck-dev git libopenmpi-dev openmpi-bin)

# Each compiler takes up to 2 GB, and Ninja would start more of them than there are cores.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$(nproc)}

# Installs those of the Debian packages that are missing. Where it cannot, it names them and goes
# on, since the system may have them from elsewhere.
need() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  if command -v apt-get >/dev/null; then
    echo "Installing ${missing[*]}" >&2
    "${apt[@]}" update >&2 || true # One unreachable source need not stop the others.
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 && return
  fi
  echo "Going on without installing these, as Debian names them: ${missing[*]}" >&2
}

# Sets $python to an interpreter with the packages of a requirements file: $TROUPE_PYTHON, or .venv.
need_python() {
  python=${TROUPE_PYTHON:-.venv/bin/python}
  [[ -z ${TROUPE_PYTHON:-} ]] || return 0
  need python3-venv
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  "$python" -m pip install --quiet --disable-pip-version-check --requirement "$1"
}
