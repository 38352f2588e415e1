#!/usr/bin/env bash
# The whole job on simulated radios: capture, evaluate, enrol, and catch two imitators.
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

step() { printf '\n== %s\n' "$*"; }
show() {
    printf '$ %s\n' "$*"
    "$@"
}
quietly() {
    printf '$ %s\n' "$*"
    "$@" >>demo.log 2>&1 || { cat demo.log >&2 && false; }
}

echo "gr-rffi demo. Every radio and every figure below is SIMULATED."
fleet=(--devices 6 --frames 60 --rate 6 24 --frame-type data beacon)

step "1. Record six access points of one model, then again after moving them all"
quietly rffi_simulate recording first.cs16 "${fleet[@]}"
quietly rffi_capture --input first.cs16 --channel 6 --output first
quietly rffi_simulate recording moved.cs16 "${fleet[@]}" --place 1
quietly rffi_capture --input moved.cs16 --channel 6 --output moved

step "2. Learn them in the first place, and tell them apart in the second, beside the SMoRFFI paper's way"
show rffi_classify evaluate first --test moved --features whole-frame --features paper |
    sed '/^Verdicts/,$d'

step "3. Enrol them. On another day, channel and receiver, radio 7 announces radio 4's SSID,"
echo "   and radio 8 tunes to radio 2's carrier and clock to forge three of its deauthentications"
quietly rffi_classify train first moved --output fleet.model
quietly rffi_simulate recording air.cs16 "${fleet[@]}" --place 2 --channel 11 --receiver 1 \
    --evil-twin 7:4 --deauth 8:2 --imitate clock
watch=(rffi_monitor --input air.cs16 --channel 11 --model fleet.model)
printf '$ %s\n' "${watch[*]}"
"${watch[@]}" 2>&1 >alerts.jsonl | grep -v 'guarding the SSID'

echo
echo "To see this on a page, keep the files with './run demo DIR', and in DIR run:"
echo "  ${watch[*]} --http 8080"
