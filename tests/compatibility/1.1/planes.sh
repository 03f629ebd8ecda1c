#!/usr/bin/env bash
# planes.sh TEXSPAN: three planes, and overlays.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

texspan() { "$program" "$@"; }

printf 'aaaazzzzaaaazzzzaaaazzzz' >in.raw
texspan convert in.raw in.nii --raw-size 4,3,2 --raw-type uint8 --input-spacing 2,2,2

texspan render in.nii plain.png --mode planes --size 120,50 --center 1,1,1 --coords index
[[ $(texspan info plain.png --json) == *'[120,50,1]'* ]]
texspan render in.nii world.png --mode planes --size 120,50 --center 2,2,2 --coords world
cmp plain.png world.png
for style in edges blend labels; do
    texspan render in.nii over.png --mode planes --size 120,50 --center 1,1,1 \
        --overlay in.nii --overlay-style $style --overlay-window 90,130
    if cmp -s plain.png over.png; then exit 1; fi
done
