#!/usr/bin/env bash
# check_flags.sh TEXSPAN: suppressions, SARIF and failing on warnings.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

texspan() { "$program" "$@"; }

[[ $(texspan --help) == *"  check "* ]] || exit 0
# With a GPU the status is the program's, and with none it is 1 too. A flag that is not understood gives 2.
status=0
texspan check --sarif check.sarif --fail-on-warnings --disable not_bound --suppress third_party \
    --suppress 'pitch:old/*.cu' -- false || status=$?
[[ $status == 1 ]]
