#!/usr/bin/env bash
# registrations.sh TEXSPAN: FSL's fields, and the volume between two programs' steps.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# nrrd NAME SIZES VALUES: x runs to the left, so FSL's coordinates are the voxels' own.
nrrd() {
    local sizes=($2) directions="(-1,0,0) (0,1,0) (0,0,1)"
    ((${#sizes[@]} == 3)) || directions+=" none"
    printf '%s\n' NRRD0005 'type: float' "dimension: ${#sizes[@]}" "sizes: $2" 'space: RAS' \
        "space directions: $directions" 'encoding: text' '' "$3" >"$1"
}

# gives VALUES FLAGS...
gives() {
    "$program" resample in.nrrd out.raw "${@:2}"
    [[ $(od -An -v -tf4 out.raw | xargs) == "$1" ]] || { echo "${*:2} does not give $1" >&2 && false; }
}

nrrd in.nrrd "3 1 1" "1 2 3"
nrrd relative.nrrd "3 1 1 3" "1 1 1 0 0 0 0 0 0"
nrrd absolute.nrrd "3 1 1 3" "2 1 0 0 0 0 0 0 0"
printf '%s\n' '1 0 0 -1' '0 1 0 0' '0 0 1 0' '0 0 0 1' >fsl.mat
printf '%s\n' 'Transform: TranslationTransform_double_3_3' 'Parameters: 1 0 0' >itk.txt

gives "2 3 0" --fnirt relative.nrrd
gives "3 2 1" --fnirt-absolute absolute.nrrd
gives "3 0 0" --transform itk.txt --via in.nrrd --flirt fsl.mat
