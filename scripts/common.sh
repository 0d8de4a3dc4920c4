# shellcheck shell=bash
# Shared by the scripts in this folder, which source it and then run from the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# GCC 16 and CMake 4.4 must be there already, since Debian 12 has older ones.
build_packages=(ninja-build binutils gfortran libopenblas-dev ocl-icd-opencl-dev opencl-clhpp-headers
  libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev)

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds into build/, with these CMake options.
build() {
  install_packages "${build_packages[@]}"
  CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING "$@"
  cmake --build build --parallel "$(nproc)"
}
