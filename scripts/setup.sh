# shellcheck shell=bash
# What the other scripts share. Source it from the project's root.

# The tests that spend minutes in hipRTC, which scripts/test leaves to scripts/test-amd.
# shellcheck disable=SC2034  # The scripts that source this use it.
amd_samples='^(Each/)?Amd'

# install_missing PACKAGE...: from Debian's packages, saying which.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. These, or their equivalents, are needed: $*"
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
  # Debian's own g++ is too old for kiln, and serves nvcc.
  local packages=(g++ ninja-build pkgconf libboost-context-dev libcli11-dev libfmt-dev libsqlite3-dev
    libsqlitecpp-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev)
  # AMD's own ROCm, where it is installed, must not be mixed with Debian's.
  [[ -d ${ROCM_PATH:-/opt/rocm}/include/hip ]] ||
    packages+=(libamdhip64-dev hipcc libamd-comgr-dev rocm-device-libs)
  install_missing "${packages[@]}"
}

install_test_packages() {
  install_build_packages
  install_missing libgtest-dev libgmock-dev librapidcheck-dev openmpi-bin
}

# [build_target=NAME] build FOLDER [CMAKE_OPTION...]
build() {
  local folder=$1 generator=(-G Ninja)
  shift
  [[ ! -f $folder/CMakeCache.txt ]] || generator=()
  echo "Building into $folder/"
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
  cmake --build "$folder" --parallel "$(nproc)" --target "${build_target:-all}"
}

# choose_backend FOLDER: the one that KILN_BACKEND names, else a GPU, else the emulator.
choose_backend() {
  "$1/bin/kiln" devices --json | grep '"backend": null' >/dev/null || return 0
  if [[ -n ${KILN_BACKEND:-} ]]; then
    "$1/bin/kiln" devices
    echo "KILN_BACKEND names $KILN_BACKEND, which has no device here." >&2
    exit 1
  fi
  echo "No GPU was found, so the kernels run on the emulator."
  export KILN_BACKEND=emulator
}
