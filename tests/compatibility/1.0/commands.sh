#!/usr/bin/env bash
# commands.sh TEXSPAN: every subcommand, flag and named value, with results that can be worked out by hand.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
trap 'echo "$0:$LINENO: failed" >&2' ERR
set -o errtrace
cd "$folder"

texspan() { "$program" "$@"; }

same() {
    [[ $1 == "$2" ]] || { echo "got '$1', and not '$2'" >&2 && false; }
}

# ends_with STATUS ARGUMENTS...
ends_with() {
    local status=0
    texspan "${@:2}" || status=$?
    same "$status" "$1"
}

# floats COUNT FILE: the float32 values that end a file.
floats() { tail -c $((4 * $1)) "$2" | od -An -v -tf4 | xargs; }

# row VALUES FLAGS...: resampling gives these values along the first row.
row() {
    texspan resample in.nii out.raw --type float32 "${@:2}"
    same "$(head -c 12 out.raw | floats 3 -)" "$1"
}

# 3 x 2 x 2 voxels that hold 1 to 12.
printf '\1\2\3\4\5\6\7\10\11\12\13\14' >in.raw
raw=(--raw-size 3,2,2 --raw-type uint8 --input-spacing 1,1,1)

texspan --help >/dev/null
texspan -h >/dev/null
[[ $(texspan --version) == "texspan "[1-9]* ]]
[[ $(texspan devices) == cpu* ]]
ends_with 2 resample
ends_with 1 info absent.nii

for extension in nii nii.gz nrrd nhdr mha mhd mrc tif npy raw; do
    texspan convert in.raw "copy.$extension" "${raw[@]}"
done
cmp in.raw copy.raw
texspan convert copy.nii.gz in.nii --xform sform
texspan info in.nii --xform qform >/dev/null
json=$(texspan info in.raw --json "${raw[@]}" | tr -d ' \n')
for pair in '"size":[3,2,2]' '"frames":1' '"channels":1' '"type":"uint8"' '"spacing":[1.0,1.0,1.0]' '"unit":"mm"' \
    '"min":1.0' '"max":12.0' '"mean":6.5' '"nan_count":0' '"slope":1.0' '"intercept":0.0' '"frame_seconds":0.0' \
    '"labels":false' '"placement":"spacing"' '"affine":[[1.0,'; do
    [[ $json == *"$pair"* ]]
done

shift_by() { echo "1 0 0 $1  0 1 0 0  0 0 1 0"; }
row "1.5 2.5 0" --matrix "$(shift_by 0.5)" --filter linear --address inside --precision exact --device cpu --memory 64M
row "1.5 2.5 3" --matrix "$(shift_by 0.5)" --address clamp --precision hardware --device auto
row "3 1 2" --matrix "$(shift_by 2)" --address wrap --filter nearest
row "3 3 2" --matrix "$(shift_by 2)" --address mirror --size 3,1,1
row "1.5 2.5 4" --matrix "$(shift_by 0.5)" --address border --fill 5
row "6 5 4" --rotate 180 --axis 0,0,1 --fit
row "1 2 3" --like in.nii
printf '#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\n%s\nFixedParameters: 0 0 0\n' \
    'Parameters: 1 0 0 0 1 0 0 0 1 -1 0 0' >itk.txt
row "2 3 0" --transform itk.txt
row "0 1 2" --inverse-transform itk.txt
printf '%s\n' "$(shift_by 1)" '0 0 0 1' >fsl.mat
row "2 3 0" --like in.nii --flirt fsl.mat
printf '%s\n' 'NDims = 3' 'DimSize = 1 1 1' 'ElementSpacing = 9 9 9' 'ElementNumberOfChannels = 3' \
    'ElementType = MET_FLOAT' 'ElementDataFile = LOCAL' >warp.mha
printf '\0\0\200\277\0\0\0\0\0\0\0\0' >>warp.mha
row "2 3 0" --warp warp.mha
texspan resample in.raw same.raw "${raw[@]}" --filter cubic --type same
cmp in.raw same.raw
texspan resample in.nii small.nii --xform sform --spacing 3,2,2 --antialias
[[ $(texspan info small.nii --json) == *'[1,1,1]'* ]]
[[ $(texspan resample in.nii never.nii --dry-run) == *"3 x 2 x 2"* && ! -e never.nii ]]
for type in uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64; do
    texspan resample in.nii typed.raw --type $type
    [[ $(texspan info typed.raw --json --raw-size 3,2,2 --raw-type $type) == *'6.5'* ]]
done
if texspan devices | grep -q '^cuda:0'; then
    row "1 2 3" --device cuda
    row "1 2 3" --device cuda:0
else
    ends_with 1 resample in.nii out.raw --device cuda
fi
# A build without MPI knows the flag too.
[[ $(texspan resample --help) == *--mpi* ]]

# The one point (0.5, 0.5, 0.5).
printf '\223NUMPY\1\0\166\0%-117s\n' "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }" >points.npy
printf '\0\0\0\77%.0s' x y z >>points.npy
for coords in index:6 texture:1 normalized:6.5 world:6; do
    texspan sample in.nii --points points.npy -o values.npy --coords "${coords%:*}" --xform sform
    same "$(floats 1 values.npy)" "${coords#*:}"
done
texspan sample in.raw "${raw[@]}" --points points.npy --output values.npy --filter nearest --address border --fill 1 \
    --precision hardware --device cpu --memory 64M
same "$(floats 1 values.npy)" 11

# picture FLAGS...
picture() {
    texspan render in.nii picture.png --size 9,7 "$@"
    [[ $(texspan info picture.png --json) == *'[9,7,1]'* ]]
    rm picture.png
}
for mode in shaded mip iso slice; do picture --mode $mode; done
for side in front back left right top bottom axial coronal sagittal; do picture --view $side; done
for colors in gray bone tissue hot viridis coolwarm labels; do picture --colormap $colors; done
picture --azimuth 30 --elevation 20 --zoom 2 --center 1,1,1 --opacity 0.5 --background 9,9,9,0 --xform sform
picture --mode iso --level 5 --frame 0 --channel 0 --device cpu --memory 64M
texspan render in.raw picture.png "${raw[@]}" --view axial --slice 1 --window 0,255 --filter nearest --size 30,20
[[ $(texspan info picture.png --json) == *'"max":12.0'* ]]

# These two need a display and a GPU to get past their flags. Wrong usage would be status 2.
if [[ $(texspan --help) == *"  view "* ]]; then
    ends_with 1 view absent.raw "${raw[@]}" --xform sform --device cpu
fi
if [[ $(texspan --help) == *"  check "* ]]; then
    ends_with 1 check --json findings.json --disable overlap,pitch,slice_height,row_width,width_unit,texel_size,empty_copy,one_layer,direction,host_overrun,device_overrun,array_overrun,overlap,unwritten,format,limit,alignment,descriptor,ignored_setting,surface_flag,wrong_handle,use_after_free,destroyed_in_use,leak,read_only,not_mapped,still_mapped,gl_storage,gl_context,failed_call -- false
fi
