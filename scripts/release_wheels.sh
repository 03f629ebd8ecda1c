#!/usr/bin/env bash
# Leaves the wheels to publish in build/wheels: one for Python 3.11, and one for 3.12 and later. They need glibc 2.28,
# and for a GPU a driver of CUDA 12. Run it on Debian 12. The compilers come from conda-forge, through micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/build/publish

if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
fi

environment() {
    [[ -d $folder/$1 ]] || micromamba create --quiet --yes --channel conda-forge --prefix "$folder/$1" "${@:2}"
}

environment tools gxx_linux-64=13 sysroot_linux-64=2.28 cuda-version=12.9 cuda-nvcc cuda-cudart-static cuda-driver-dev \
    fmt cmake ninja
tools=$folder/tools
export PATH=$tools/bin:$PATH CMAKE_PREFIX_PATH=$tools:$tools/targets/x86_64-linux
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++ CUDAHOSTCXX=x86_64-conda-linux-gnu-g++
export CUDACXX=$tools/bin/nvcc
# Old systems lack this compiler's libstdc++, which conda's fmt would need too.
export CXXFLAGS=-DFMT_HEADER_ONLY CUDAFLAGS=-DFMT_HEADER_ONLY LDFLAGS="-static-libstdc++ -static-libgcc -Wl,--as-needed"
# A driver older than CUDA 12.9 cannot compile this PTX, so each generation gets machine code.
export CUDAARCHS=${CUDAARCHS:-75-real;80-real;90-real;100-real;120}

# conda's Highway needs a newer libgcc than glibc 2.28's systems have. Debian 12's does not.
if [[ ! -d $folder/highway ]]; then
    (cd "$folder" && apt-get download libhwy1 libhwy-dev)
    for package in "$folder"/libhwy*.deb; do dpkg --extract "$package" "$folder/highway"; done
fi
export AUDITWHEEL_LD_LIBRARY_PATH=$folder/highway/usr/lib/x86_64-linux-gnu
export CMAKE_ARGS="${CMAKE_ARGS:-} -Dhwy_DIR=$AUDITWHEEL_LD_LIBRARY_PATH/cmake/hwy"

for version in ${PYTHON_VERSIONS:-3.11 3.12}; do
    environment "python$version" "python=$version"
    PYTHON=$folder/python$version/bin/python WHEEL_BUILD=$folder scripts/wheel.sh --plat manylinux_2_28_x86_64
done
