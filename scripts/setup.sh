#!/usr/bin/env bash
# setup.sh build|test|package|wheel|docs: installs the system packages that are missing, on Debian 12 or Ubuntu 24.04.
# "test" also makes build/venv, with the Python packages that the tests compare against.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
    g++ cmake ninja-build pkg-config libfmt-dev libcli11-dev nlohmann-json3-dev libhwy-dev
    libnifti2-dev libnifti-dev libteem-dev libtiff-dev libpng-dev zlib1g-dev libbz2-dev libisal-dev libpugixml-dev
    libmatio-dev libhdf5-dev libgdcm-dev libcharls-dev libopenjp2-7-dev
    libepoxy-dev libegl-dev libopengl-dev libglfw3-dev libimgui-dev libstb-dev libdw-dev libvulkan-dev glslang-tools
    libopenmpi-dev openmpi-bin libgtest-dev libgmock-dev libdlpack-dev mricron-data
)
case $1 in
docs) packages=(doxygen python3) ;;
package) packages+=(dpkg-dev) ;;
wheel) packages=(g++ cmake ninja-build libfmt-dev libhwy-dev python3-dev python3-venv) ;;
test)
    packages+=(python3-dev python3-venv git clang doxygen dpkg-dev xvfb xauth xdotool dcm2niix libij-java default-jre)
    packages+=(libgl-dev libegl-mesa0 libgl1-mesa-dri libglx-mesa0 libgl1 libopengl0)
    packages+=(mesa-vulkan-drivers vulkan-validationlayers)
    ;;
esac

if command -v dpkg-query >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        echo "Installing the missing system packages: ${missing[*]}"
        as_root=()
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
else
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs what these packages hold: ${packages[*]}"
fi

if [[ $1 == test ]] && ! cmp -s tests/requirements.txt build/venv/requirements.txt; then
    echo "Installing into build/venv: $(paste -sd ' ' tests/requirements.txt)"
    PATH=/usr/bin:$PATH python3 -m venv build/venv
    build/venv/bin/pip install --quiet --requirement tests/requirements.txt
    cp tests/requirements.txt build/venv/requirements.txt
fi
