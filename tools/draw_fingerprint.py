"""Draws two simulated radios beside an ideal one. Usage: draw_fingerprint.py FILE.png"""

import sys
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

import rffi
from rffi.features.hardware_model import TRANSIENT_KNOTS
from rffi.preamble import SAMPLE_RATE_HZ, WINDOW_SAMPLES, WINDOW_START
from rffi.simulate import Fleet, Receiver
from rffi.simulate.transmitter import legacy_frame

FLEET = Fleet(2, seed=3).under(snr_db=35, receiver=Receiver())
FRAMES_PER_PLACE = 20
COLOURS = {"radio A": "tab:blue", "radio B": "tab:orange"}
PLACE_MARKERS = {"in one place": "o", "after a move": "x"}
FIELD_STARTS_US = {"short training field": 0, "long training field": 8, "header": 16, "data": 20}
SETTLED_SAMPLES = (200, WINDOW_SAMPLES)
TIME_LABEL = "time since the frame began (µs)"


def time_us(window_samples: np.ndarray) -> np.ndarray:
    return (WINDOW_START + window_samples) / SAMPLE_RATE_HZ * 1e6


def draw_ideal_frame(axes: Axes) -> None:
    frame = legacy_frame(bytes(14), 6)
    axes.plot(np.arange(len(frame)) / SAMPLE_RATE_HZ * 1e6, frame.real, color="black", lw=0.7)
    for name, start_us in FIELD_STARTS_US.items():
        axes.axvline(start_us, color="grey", lw=0.7)
        axes.text(start_us + 0.2, 2.1, name, fontsize="small")
    axes.axvspan(*time_us(np.array([0, WINDOW_SAMPLES])), color="0.9", label="the stored preamble")
    axes.set(title="An ideal frame", xlabel=TIME_LABEL, ylabel="I", xlim=(0, 36), ylim=(-2.2, 2.7))


def draw_features(panels: dict[str, Axes], preambles: np.ndarray, colour: str, marker: str) -> None:
    features = rffi.feature_set("hardware").transform(preambles)
    transient_hz = features[[f"transient_{knot}_hz" for knot in TRANSIENT_KNOTS]].to_numpy()
    offset_hz = np.pad(transient_hz, ((0, 0), (0, len(SETTLED_SAMPLES))))
    offset_hz += features[["cfo_hz"]].to_numpy()
    times_us = time_us(np.r_[TRANSIENT_KNOTS, SETTLED_SAMPLES])
    style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4, "alpha": 0.5}
    panels["offset"].plot(times_us, offset_hz.T / 1e3, lw=0.3, **style)
    for name in ("iq_image", "carrier_leak"):
        panels[name].plot(100 * features[f"{name}_re"], 100 * features[f"{name}_im"], lw=0, **style)


def main() -> None:
    figure = Figure(figsize=(10, 6), layout=ConstrainedLayoutEngine(w_pad=0.15))
    grid = figure.add_gridspec(2, 3, height_ratios=[1, 2])
    panels = {"frame": figure.add_subplot(grid[0, :])}
    for column, name in enumerate(("offset", "iq_image", "carrier_leak")):
        panels[name] = figure.add_subplot(grid[1, column])
    draw_ideal_frame(panels["frame"])
    panels["frame"].plot([], [], "k+", markersize=10, label="an ideal radio")
    for device, (label, colour) in enumerate(COLOURS.items()):
        panels["frame"].plot([], [], "s", color=colour, label=label)
        for place, marker in enumerate(PLACE_MARKERS.values()):
            preambles = FLEET.preambles(device, FRAMES_PER_PLACE, place=place)
            draw_features(panels, preambles, colour, marker)
    for label, marker in PLACE_MARKERS.items():
        panels["frame"].plot([], [], marker, color="grey", label=label)

    panels["offset"].axhline(0, color="black", lw=1)
    panels["offset"].set(title="Transient, then CFO", xlabel=TIME_LABEL, ylabel="kHz")
    for name, title in (("iq_image", "IQ image"), ("carrier_leak", "Carrier leak")):
        panels[name].plot(0, 0, "k+", markersize=14)
        panels[name].set(title=title, xlabel="real part (%)", ylabel="imaginary part (%)")
        panels[name].axis("equal")
    panels["frame"].legend(loc="lower center", bbox_to_anchor=(0.5, 1.2), ncols=6, frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
