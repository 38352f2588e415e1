"""The share of frames lost in white noise, against SNR.

Prints where each mode reaches 90% and 99%, and what LDPC gains over the convolutional code.
"""

import argparse
import itertools

import numpy as np
from matplotlib.figure import Figure
from scenes import air

from rffi.simulate.formats import rate_named

BATCH_FRAMES, ENOUGH_LOSSES = 100, 100
"""Each point hears one batch in new noise until it has so many losses, or all its frames."""
STEP_DB = 0.5
FAMILIES: dict[str, dict[str, str]] = {
    "802.11b": {f"{rate} Mb/s": str(rate) for rate in (1, 2, 5.5, 11)},
    "802.11a/g": {f"{rate} Mb/s": str(rate) for rate in (6, 9, 12, 18, 24, 36, 48, 54)},
    "802.11n": {f"MCS {mcs}": f"mcs{mcs}" for mcs in range(8)},
    "802.11ac": {f"MCS {mcs}": f"vht{mcs}" for mcs in range(9)},
    "802.11ac, LDPC, 80 MHz": {f"MCS {mcs}": f"vht{mcs}-ldpc-80mhz" for mcs in range(10)},
    "802.11ax, LDPC": {f"MCS {mcs}": f"he{mcs}" for mcs in range(12)},
    "802.11ax extended range": {
        "106 tones": "er0-106",
        **{f"MCS {mcs}": f"er{mcs}" for mcs in range(3)},
    },
    "802.11be, LDPC": {f"MCS {mcs}": f"eht{mcs}" for mcs in range(10, 14)},
}
GAIN_MODES = [f"mcs{mcs}" for mcs in range(8)] + ["vht8", "he0", "he4", "he9"]
GAIN_BYTES = 1500
Curve = dict[float, float]


def error_curve(mode: str, length_bytes: int, frame_count: int, from_db: float = -6) -> Curve:
    """From where nothing is lost down to where nearly everything is."""
    rng, width = np.random.default_rng(0), rate_named(mode).width_mhz // 20
    psdus, sent = air.traffic(rng, mode, length_bytes, BATCH_FRAMES)
    detuned = [air.shifted(burst, rng.uniform(-100e3, 100e3) / width) for burst in sent]
    samples = air.line_up(detuned, 401 * width)[0].astype(np.complex64)

    def lost(snr_db: float, most_frames: int = frame_count) -> float:
        sent_count = lost_count = 0
        while sent_count < most_frames and lost_count < ENOUGH_LOSSES:
            payloads = air.receive_wide(air.noisy(rng, samples, snr_db), width, 0).payloads
            lost_count += len(set(psdus) - set(payloads))
            sent_count += BATCH_FRAMES
        return lost_count / sent_count

    first_db = next(snr_db for snr_db in itertools.count(from_db, 2) if lost(snr_db, 1) < 0.9) - 2
    curve: Curve = {}
    while 0 not in curve.values():
        snr_db = first_db + STEP_DB * len(curve)
        curve[snr_db] = lost(snr_db)
    return dict(reversed(curve.items()))


def snr_for(curve: Curve, loss: float, frame_count: int) -> float:
    losses = np.maximum.accumulate(np.maximum(list(curve.values()), 0.5 / frame_count))
    return float(np.interp(np.log(loss), np.log(losses), list(curve)))


def draw(families: dict[str, dict[str, Curve]], frame_count: int, path: str) -> None:
    figure = Figure(figsize=(13, 9), layout="constrained")
    grid = figure.subplots(len(families) // 2, 2, sharey=True)
    for axes, family in zip(grid.T.flat, families, strict=True):
        for name, curve in families[family].items():
            axes.plot(list(curve), list(curve.values()), ".-", label=name)
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(1 / frame_count, 1)
        axes.set_title(f"{family}, {length_of(family)} bytes", loc="left", fontsize="medium")
        axes.grid(alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="xx-small", frameon=False)
    figure.supxlabel("SNR in the frame's width (dB); simulated frames in white noise")
    figure.supylabel("frames lost")
    figure.savefig(path, dpi=100)


def length_of(family: str) -> int:
    return 200 if family == "802.11b" else 500


def print_sensitivities(frame_count: int) -> dict[str, dict[str, Curve]]:
    families: dict[str, dict[str, Curve]] = {family: {} for family in FAMILIES}
    print("| Mode | Bytes | SNR for 90% (dB) | SNR for 99% (dB) |\n|---|--:|--:|--:|")
    for family, modes in FAMILIES.items():
        from_db = -6.0
        for name, mode in modes.items():
            curve = families[family][name] = error_curve(
                mode, length_of(family), frame_count, from_db
            )
            from_db = min(curve)
            limits = " | ".join(f"{snr_for(curve, loss, frame_count):.1f}" for loss in (0.1, 0.01))
            print(f"| {family}, {name} | {length_of(family)} | {limits} |", flush=True)
    return families


def print_ldpc_gains(frame_count: int) -> None:
    print(f"| SNR for 90% of {GAIN_BYTES} bytes (dB) | BCC | LDPC | Gain |\n|---|--:|--:|--:|")
    for mode in GAIN_MODES:
        ldpc = error_curve(f"{mode}-ldpc", GAIN_BYTES, frame_count)
        bcc = error_curve(f"{mode}-bcc", GAIN_BYTES, frame_count, min(ldpc) + 2)
        bcc_db, ldpc_db = (snr_for(curve, 0.1, frame_count) for curve in (bcc, ldpc))
        print(f"| {mode} | {bcc_db:.1f} | {ldpc_db:.1f} | {bcc_db - ldpc_db:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", nargs="?", help="a file to draw the curves into")
    parser.add_argument("--frames", type=int, default=1000, help="at each SNR (default: 1000)")
    options = parser.parse_args()
    families = print_sensitivities(options.frames)
    if options.figure:
        draw(families, options.frames, options.figure)
    print()
    print_ldpc_gains(options.frames)


if __name__ == "__main__":
    main()
