#!/usr/bin/env bash
# fuzz.sh [SECONDS] [TARGET...]: fuzzes each target, or all, for SECONDS (600), and fails if an input shows a fault.
# Needs clang with libFuzzer (clang and libclang-rt-dev), and build/venv from "make test".
# Inputs and logs stay in build/fuzz/. To see a fault again: build/fuzz/bin/fuzz --target=TARGET FILE
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
work=build/fuzz

cmake --preset fuzz >/dev/null
cmake --build $work --target fuzz
build/venv/bin/python tests/fuzz/seeds.py $work/corpus
((${#targets[@]})) || mapfile -t targets < <(ls $work/corpus)

# Each run writes files, which is far quicker in memory.
TMPDIR=$(mktemp --directory --tmpdir=/dev/shm)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

status=0
for target in "${targets[@]}"; do
    findings=$work/findings/$target
    rm -rf "$findings"
    mkdir -p "$findings"
    $work/bin/fuzz --target="$target" "$work/corpus/$target" -max_total_time="$seconds" -max_len=8192 \
        -fork=1 -ignore_crashes=1 -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=512 \
        -artifact_prefix="$findings/" &>"$work/$target.log" || status=1
    faults=$(find "$findings" -type f ! -name 'slow-*' | wc -l)
    echo "$target: $faults faults in $findings; $(grep '^#[0-9]*: cov' "$work/$target.log" | tail -1)"
    ((faults == 0)) || status=1
done
exit $status
