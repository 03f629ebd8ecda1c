#!/usr/bin/env bash
# Leaves a wheel for this machine's Python, glibc and CUDA in build/wheels, with the libraries that it needs inside.
# PYTHON names another interpreter, and WHEEL_BUILD another folder to compile in. Arguments go to `auditwheel repair`.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-$(PATH=/usr/bin:$PATH command -v python3)}
folder=${WHEEL_BUILD:-build/wheel}
tools=$folder/venv-$("$python" -c 'import sys; print(sys.implementation.cache_tag)')

"$python" -m venv "$tools"
"$tools/bin/pip" install --quiet auditwheel patchelf
rm -rf "$folder/unrepaired"
"$tools/bin/pip" wheel . --verbose --no-deps --wheel-dir "$folder/unrepaired" --config-settings "build-dir=$folder/cmake"
PATH=$(realpath "$tools/bin"):$PATH auditwheel repair --wheel-dir build/wheels "$@" "$folder"/unrepaired/*.whl
