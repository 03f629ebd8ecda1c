#!/usr/bin/env bash
# grid_flags.sh TEXSPAN: the flags that take a part of a volume or change its grid, on voxels that hold 1 to 12.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# gives VALUES ARGUMENTS...: the output starts with these values.
gives() {
    "$program" resample "${@:2}" out.raw --type uint8
    local got
    got=$(od -An -v -tu1 out.raw | xargs)
    [[ "$got " == "$1 "* ]] || { echo "${*:2}: got '$got', and not '$1'" >&2 && false; }
}

printf 'NRRD0004\ntype: uint8\ndimension: 3\nsizes: 3 2 2\nencoding: raw\nspace: RAS\n' >in.nrrd
printf 'space directions: (1,0,0) (0,1,0) (0,0,2)\nspace origin: (0,0,0)\n\n\1\2\3\4\5\6\7\10\11\12\13\14' >>in.nrrd

gives "3 2 1 6" in.nrrd --orient LAS
gives "11 12" in.nrrd --crop 1:3,1:,1:2
gives "4 5 6 7" in.nrrd --bin 1,1,2
gives "9 9 9 9 9" in.nrrd --pad 1 --fill 9
gives "1 2 3 4" in.nrrd --square
gives "1 2 3 0 4 5 6 0 0 7 8 9" in.nrrd --deskew 60 --deskew-along x
gives "1 2 3 4 5 6 0 0 0 0 0 0 7" in.nrrd --deskew 60 --deskew-along y
gives "1 2 3 4" in.nrrd --matrix "1 0 0 9 0 1 0 0 0 0 1 0" --fit
gives "4 5 6 7" in.nrrd --like in.nrrd --spacing 1,1,4
gives "1 2 2 3" in.nrrd --matrix "0.6 0 0 0 0 1 0 0 0 0 1 0" --size 4,1,1 --filter label
gives "7 7" in.nrrd in.nrrd in.nrrd --frames 1:3 --crop :1,:1,1:
