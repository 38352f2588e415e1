"""How far each trait of a real radio varies, until the enrolled fleet shows better.

Jitter, drift and jumps are those of one access point in eleven recordings, and of three ESP32s for
a large transient. Spreads are those among the ESP32s, or among the access point's own transmit
chains where that is more. `makes` and `usual` cover seven radios of different makes.
"""

from dataclasses import replace

import numpy as np

from rffi.features.traits import Part, Size, Trait

CRYSTAL = Trait(
    "crystal",
    ("crystal_ppm",),
    "ppm",
    Part.CRYSTAL,
    jitter=Size(0.35),
    drift=Size(0.3),
    jump=Size(1.2),
    jump_chance=0.07,
    spread=Size(4.4),
    makes=12.0,  # IEEE 802.11 allows 20 to 25 ppm
)
CLOCK = Trait(
    "clock",
    ("clock_less_carrier_ppm",),
    "ppm",
    Part.CLOCK,
    jitter=Size(0.1),
    drift=Size(0.4),
    jump=Size(8.0),  # a receiver that is tuned off
    jump_chance=0.03,
    spread=Size(0.3),
    makes=8.0,
)
TRANSIENT = Trait(
    "transient",
    (),
    "Hz",
    Part.RADIO,
    jitter=Size(800.0, 0.045),
    drift=Size(300.0, 0.007),
    jump=Size(1200.0, 0.03),
    jump_chance=0.05,
    spread=Size(1000.0, 0.1),
    makes=2500.0,
)
PHASE_NOISE = Trait(
    "phase_noise",
    ("phase_noise_deg",),
    "degrees",
    Part.RADIO,
    jitter=Size(0.05),
    drift=Size(0.05, 0.08),
    jump=Size(0.25, 0.4),
    jump_chance=0.05,
    spread=Size(0.1, 0.2),
    makes=0.45,
    usual=0.5,
)
RAMP = Trait(
    "ramp",
    ("frame_ramp_db",),
    "dB",
    Part.RADIO,
    jitter=Size(0.02),
    drift=Size(0.06),
    jump=Size(0.15),
    jump_chance=0.1,
    spread=Size(0.06),
    makes=0.5,
    usual=-0.2,
)
DROOP = Trait(
    "droop",
    ("droop_db",),
    "dB",
    Part.CHAIN,
    jitter=Size(0.02),
    drift=Size(0.03),
    jump=Size(0.1),
    jump_chance=0.05,
    spread=Size(0.04),
    makes=0.25,
    usual=-0.1,
)
LATE_DROOP = replace(
    DROOP, name="late_droop", columns=("frame_droop_db",), part=Part.RADIO, makes=0.08, usual=0.0
)
SYMBOL_DELAY = Trait(
    "symbol_delay",
    ("symbol_delay_samples",),
    "samples",
    Part.RADIO,
    jitter=Size(0.06),
    drift=Size(0.06),
    jump=Size(0.2),
    jump_chance=0.05,
    spread=Size(0.04),
    makes=0.17,
    usual=0.4,
)
IMAGE = Trait(
    "image",
    ("iq_image_re", "iq_image_im"),
    "",
    Part.CHAIN,
    jitter=Size(0.002),
    drift=Size(0.0011),
    jump=Size(0.005),
    jump_chance=0.25,
    spread=Size(0.003),
    makes=0.007,
)
IMAGE_SLOPE = Trait(
    "image_slope",
    ("frame_image_slope_re", "frame_image_slope_im"),
    "",
    Part.CHAIN,
    jitter=Size(0.0003),
    drift=Size(0.0004),
    jump=Size(0.002),
    jump_chance=0.05,
    spread=Size(0.001),
    makes=0.002,
)
COMPRESSION = Trait(
    "compression",
    ("compression_re", "compression_im"),
    "",
    Part.CHAIN,
    jitter=Size(0.005),
    drift=Size(0.003),
    jump=Size(0.008, 0.3),
    jump_chance=0.15,
    spread=Size(0.004, 0.1),
    makes=0.018,
)
LEAK = Trait(
    "leak",
    ("carrier_leak_re", "carrier_leak_im"),
    "",
    Part.CHAIN,
    jitter=Size(0.0007),
    drift=Size(0.0014),
    jump=Size(0.009),
    jump_chance=0.5,
    spread=Size(0.006, 0.1),
    makes=0.02,
)

# The whole frame shows the same traits without the preamble's own errors, which are these.
PREAMBLE_ERRORS = {"crystal": 0.25, "image": 0.003, "compression": 0.012, "leak": 0.001}
CLOCK_ERRORS = 2.0  # times the stated one; in short frames it is biased by about as much
FRAME_CRYSTAL = replace(CRYSTAL, jitter=Size(0.06))
FRAME_IMAGE = replace(IMAGE, columns=("frame_image_re", "frame_image_im"), jitter=Size(0.0004))
FRAME_LEAK = replace(LEAK, columns=("frame_leak_re", "frame_leak_im"))
FRAME_COMPRESSION = replace(
    COMPRESSION,
    columns=("frame_compression_re", "frame_compression_im"),
    jitter=Size(0.0006, 0.03),
    drift=Size(0.0009),
)
# 802.11b leaves the phase of its first chip free, so these two may be OFDM's, turned.
DSSS_CHAIN = (replace(FRAME_IMAGE, name="dsss_image"), replace(FRAME_LEAK, name="dsss_leak"))

# In a preamble, phase noise passes for frequency. Most radios have their own between these two.
LEAST_PHASE_NOISE_DEG, OWN_PHASE_NOISE_DEG = 0.3, 1.0
CFO_ERROR_HZ_PER_DEGREE, TRANSIENT_ERROR_HZ_PER_DEGREE = 1500.0, 3500.0

LEVEL = Trait(
    "level",
    ("level_db",),
    "dB",
    Part.PLACE,
    jitter=Size(2.0),
    drift=Size(2.0),
    jump=Size(8.0),
    jump_chance=0.1,
    spread=Size(8.0),
    makes=10.0,
    usual=-22.0,
)
CHANNEL = Trait(
    "channel",
    (),
    "",
    Part.PLACE,
    jitter=Size(0.06),
    drift=Size(0.13),  # its columns change together, so each must count for little
    jump=Size(0.1),
    jump_chance=0.2,
    spread=Size(0.25),
    makes=0.3,
    usual=np.repeat([0.9, 0.0], [13, 12]),  # its gains, then its bends
)
