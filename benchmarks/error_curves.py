"""The share of 500-byte frames lost in white noise, against SNR.

Prints where each mode reaches 90% and 99%; with a file name as argument, also draws the curves.
"""

import itertools
import sys

import numpy as np
from matplotlib.figure import Figure
from scenes import air

FRAME_COUNT = 1000
STEP_DB = 0.5
MODES = {f"{rate} Mb/s": rate for rate in (6, 9, 12, 18, 24, 36, 48, 54)} | {
    f"MCS {mcs}": f"mcs{mcs}" for mcs in range(8)
}


def error_curve(mode: int | str, rng: np.random.Generator) -> dict[float, float]:
    """From where nothing is lost down to where nearly everything is."""
    psdus, sent = air.traffic(rng, mode, 500, FRAME_COUNT)
    detuned = [air.shifted(burst, rng.uniform(-100e3, 100e3)) for burst in sent]
    samples = air.line_up(detuned, 401)[0].astype(np.complex64)

    def lost(snr_db: float) -> float:
        payloads = air.receive(air.noisy(rng, samples, snr_db)).payloads
        return len(set(psdus) - set(payloads)) / FRAME_COUNT

    top_db = next(snr_db for snr_db in itertools.count(2, 2) if lost(snr_db) == 0)
    curve: dict[float, float] = {}
    while not curve or max(curve.values()) < 0.9:
        snr_db = top_db - STEP_DB * len(curve)
        curve[snr_db] = lost(snr_db)
    return curve


def snr_for(curve: dict[float, float], loss: float) -> float:
    losses = np.maximum.accumulate(np.maximum(list(curve.values()), 0.5 / FRAME_COUNT))
    return float(np.interp(np.log(loss), np.log(losses), list(curve)))


def draw(curves: dict[str, dict[float, float]], path: str) -> None:
    figure = Figure(figsize=(8, 5), layout="constrained")
    for axes, kind in zip(figure.subplots(2, sharex=True), ("Mb/s", "MCS"), strict=True):
        for name, curve in curves.items():
            if kind in name:
                axes.plot(list(curve), list(curve.values()), ".-", label=name)
        axes.set_yscale("log", nonpositive="mask")
        axes.set(ylabel="frames lost", ylim=(1 / FRAME_COUNT, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small", frameon=False)
    axes.set_xlabel("SNR in 20 MHz (dB); simulated 500-byte frames in white noise")
    figure.savefig(path, dpi=100)


def main() -> None:
    rng = np.random.default_rng(0)
    curves = {name: error_curve(mode, rng) for name, mode in MODES.items()}
    print("| Mode | SNR for 90% (dB) | SNR for 99% (dB) |\n|---|--:|--:|")
    for name, curve in curves.items():
        print(f"| {name} | {snr_for(curve, 0.1):.1f} | {snr_for(curve, 0.01):.1f} |")
    if len(sys.argv) > 1:
        draw(curves, sys.argv[1])


if __name__ == "__main__":
    main()
