#!/usr/bin/env bash
# The whole job on simulated radios: capture, classify, enrol, move them all, catch an impostor.
#
# usage: examples/demo.sh [DIR]    keeps its files in DIR, which must be new; otherwise none are kept
set -euo pipefail

if (($#)); then
    mkdir -- "$1"
    cd -- "$1"
else
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
fi

step() { printf '\n== [simulated] %s\n' "$*"; }
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

echo "gr-rffi demo. Every radio and every figure below is SIMULATED."

step "1. Record ten radios of one model, and capture their preambles"
show rffi_simulate recording first.cs16 --devices 10 --frames 300 --rate 6 24 mcs2
show rffi_capture --input first.cs16 --output first

step "2. Tell them apart while nothing has moved"
show rffi_classify first

step "3. Move every radio, and test there what was learnt in the first place"
show rffi_simulate recording moved.cs16 --devices 10 --frames 100 --rate 6 24 mcs2 --place 1
show rffi_capture --input moved.cs16 --output moved
show rffi_classify evaluate first --test moved --features paper --features hardware

step "4. Enrol them, move them again, and let a stranger use the address of radio 4"
show rffi_classify train first --output fleet.model
show rffi_simulate recording watch.cs16 --devices 10 --frames 100 --place 2 --impostor 11:4
show rffi_capture --input watch.cs16 --output watch --model fleet.model

step "Done. README.md leads on to capturing real radios."
