"""The whole-frame measurements of samples, as a table with complex columns."""

import numpy as np
import pandas as pd

import air
from rffi.dataset.columns import MEASUREMENTS

ERRORS = {
    "frame_cfo_hz": "frame_cfo_error_hz",
    "clock_ppm": "clock_error_ppm",
    "frame_droop_db": "frame_droop_error_db",
    "frame_ramp_db": "frame_ramp_error_db",
    "phase_noise_deg": "phase_noise_error_deg",
    "symbol_delay_samples": "symbol_delay_error_samples",
}
_FACTS = "sample_index", "transmitter_address", "format", "sample_count"


def measured(samples):
    """A row for each labelled burst. `frame_image` stands for `frame_image_re` and `_im`."""
    frames = air.receive(samples).good
    frames = frames[frames["selected"]]
    table = pd.DataFrame({name: frames[name] for name in _FACTS})
    for name in (column.name for column in MEASUREMENTS):
        if name.endswith("_re"):
            table[name[:-3]] = frames[name] + 1j * frames[f"{name[:-3]}_im"]
        elif not name.endswith("_im"):
            table[name] = frames[name]
    return table


def errors(table, name):
    return table[ERRORS.get(name, f"{name}_error")].to_numpy()


def rms_of_parts(values):
    values = np.asarray(values)
    return np.sqrt(np.mean(np.abs(values) ** 2) / (2 if np.iscomplexobj(values) else 1))


def rms_score(table, name, truth):
    """1 if the stated errors are right."""
    return rms_of_parts((table[name].to_numpy() - truth) / errors(table, name))
