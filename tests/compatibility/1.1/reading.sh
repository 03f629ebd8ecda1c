#!/usr/bin/env bash
# reading.sh TEXSPAN: FreeSurfer's volumes, the choices among DICOM files, points as text, and --quiet.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
trap 'echo "$0:$LINENO: failed" >&2' ERR
cd "$folder"

# slice SERIES Z VALUE: one pixel, as elements with no preamble and no types. Each argument is one character.
slice() {
    printf '\x08\0\x60\0\2\0\0\0CT\x20\0\x0e\0\4\0\0\0001.%s\0\x20\0\x11\0\2\0\0\0%s ' "$1" "$1"
    printf '\x20\0\x32\0\6\0\0\0%s\x20\0\x37\0\x0c\0\0\0%s' "0\\0\\$2 " '1\0\0\0\1\0 '
    printf '\x28\0\x10\0\2\0\0\0\1\0\x28\0\x11\0\2\0\0\0\1\0\x28\0\x30\0\4\0\0\0%s' '1\1 '
    printf '\x28\0\0\1\2\0\0\0\x10\0\xe0\x7f\x10\0\2\0\0\0%s\0' "$3"
}
mkdir study
slice 4 0 A >study/a
slice 4 1 B >study/b
slice 4 3 F >study/c
slice 5 0 Z >study/d

"$program" convert study scan.mgz --series 4 --even-gaps
printf 'name;x;y;z\r\nfirst;0;0;0,5\r\nsecond;0;0;2\r\n' >points.csv
[[ $("$program" sample scan.mgz --points points.csv --quiet 2>&1) == $'65.5\n68' ]]
[[ $("$program" info study --series 1.5 --json) == *'"max":90.0'* ]]
