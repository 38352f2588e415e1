"""The share of frames lost in white noise, against SNR.

Prints where each mode reaches 90% and 99%; with a file name as argument, also draws the curves.
"""

import itertools
import sys

import numpy as np
from matplotlib.figure import Figure
from scenes import air

BATCH_FRAMES, FRAME_COUNT, ENOUGH_LOSSES = 200, 1000, 100
"""Each point hears one batch in new noise until it has either of the other two numbers."""
STEP_DB = 0.5
FAMILIES: dict[str, dict[str, int | float | str]] = {
    "802.11b": {f"{rate} Mb/s": rate for rate in (1, 2, 5.5, 11)},
    "802.11a/g": {f"{rate} Mb/s": rate for rate in (6, 9, 12, 18, 24, 36, 48, 54)},
    "802.11n": {f"MCS {mcs}": f"mcs{mcs}" for mcs in range(8)},
    "802.11ac": {f"MCS {mcs}": f"vht{mcs}" for mcs in range(9)},
}
Curve = dict[float, float]


def error_curve(mode: int | float | str, length_bytes: int, rng: np.random.Generator) -> Curve:
    """From where nearly everything is lost up to where nothing is."""
    psdus, sent = air.traffic(rng, mode, length_bytes, BATCH_FRAMES)
    detuned = [air.shifted(burst, rng.uniform(-100e3, 100e3)) for burst in sent]
    samples = air.line_up(detuned, 401)[0].astype(np.complex64)

    def lost(snr_db: float, enough_losses: int = ENOUGH_LOSSES) -> float:
        sent_count = lost_count = 0
        while sent_count < FRAME_COUNT and lost_count < enough_losses:
            payloads = air.receive(air.noisy(rng, samples, snr_db)).payloads
            lost_count += len(set(psdus) - set(payloads))
            sent_count += BATCH_FRAMES
        return lost_count / sent_count

    first_db = next(snr_db for snr_db in itertools.count(-6, 2) if lost(snr_db, 1) < 0.9) - 2
    curve: Curve = {}
    while 0 not in curve.values():
        snr_db = first_db + STEP_DB * len(curve)
        curve[snr_db] = lost(snr_db)
    return dict(reversed(curve.items()))


def snr_for(curve: Curve, loss: float) -> float:
    losses = np.maximum.accumulate(np.maximum(list(curve.values()), 0.5 / FRAME_COUNT))
    return float(np.interp(np.log(loss), np.log(losses), list(curve)))


def draw(families: dict[str, dict[str, Curve]], path: str) -> None:
    figure = Figure(figsize=(8, 8), layout="constrained")
    for axes, family in zip(figure.subplots(len(families), sharex=True), families, strict=True):
        for name, curve in families[family].items():
            axes.plot(list(curve), list(curve.values()), ".-", label=name)
        axes.set_yscale("log", nonpositive="mask")
        axes.set(ylabel="frames lost", ylim=(1 / FRAME_COUNT, 1))
        axes.set_title(f"{family}, {length_of(family)} bytes", loc="left", fontsize="medium")
        axes.grid(alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="x-small", frameon=False)
    axes.set_xlabel("SNR in 20 MHz (dB); simulated frames in white noise")
    figure.savefig(path, dpi=100)


def length_of(family: str) -> int:
    return 200 if family == "802.11b" else 500


def main() -> None:
    rng = np.random.default_rng(0)
    families: dict[str, dict[str, Curve]] = {family: {} for family in FAMILIES}
    print("| Mode | Bytes | SNR for 90% (dB) | SNR for 99% (dB) |\n|---|--:|--:|--:|")
    for family, modes in FAMILIES.items():
        for name, mode in modes.items():
            curve = families[family][name] = error_curve(mode, length_of(family), rng)
            limits = f"{snr_for(curve, 0.1):.1f} | {snr_for(curve, 0.01):.1f}"
            print(f"| {family}, {name} | {length_of(family)} | {limits} |", flush=True)
    if len(sys.argv) > 1:
        draw(families, sys.argv[1])


if __name__ == "__main__":
    main()
