"""How far each trait of a radio varies. docs/identification.md says where the figures come from."""

from dataclasses import replace

import numpy as np

from rffi.features.hardware_model import TRANSIENT_KNOTS
from rffi.features.traits import CRYSTAL, PLACE, SYNTHESISER, TRANSMIT_CHAIN, Floats, Size, Trait


def _ways_of_a_transient(transients_hz: Floats) -> Floats:
    """It may grow, come a sample later, or die away faster by 1% every ten samples."""
    slopes = np.gradient(transients_hz, TRANSIENT_KNOTS, axis=1, edge_order=2)
    return np.stack([transients_hz, slopes, transients_hz * TRANSIENT_KNOTS / 1000], axis=1)


def _growing(values: Floats) -> Floats:
    return values[:, None]


CRYSTAL_OFFSET = Trait(
    "crystal",
    ("crystal_ppm",),
    "ppm",
    CRYSTAL,
    jitter=0.3,
    drift=Size(0.26),
    spread=Size(3.7),
    jump=Size(0.9),
    jump_chance=0.07,
)
TRANSIENT = Trait(
    "transient",
    (),
    "Hz",
    SYNTHESISER,
    jitter=2500.0,
    drift=Size(200.0, (0.005, 0.3, 0)),
    spread=Size(700.0, (0.09, 3, 1.4)),
    jump=Size(1000.0, (0.02, 1, 0.4)),
    jump_chance=0.03,
    directions=_ways_of_a_transient,
)
DROOP = Trait(
    "droop",
    ("droop_db",),
    "dB",
    TRANSMIT_CHAIN,
    jitter=0.03,
    drift=Size(0.02),
    spread=Size(0.05),
    jump=Size(0.1),
    jump_chance=0.03,
)
IMAGE = Trait(
    "image",
    ("iq_image_re", "iq_image_im"),
    "",
    TRANSMIT_CHAIN,
    jitter=0.002,
    drift=Size(0.0009),
    spread=Size(0.004),
    jump=Size(0.004),
    jump_chance=0.2,
)
COMPRESSION = Trait(
    "compression",
    ("compression_re", "compression_im"),
    "",
    TRANSMIT_CHAIN,
    jitter=0.005,
    drift=Size(0.002),
    spread=Size(0.003, (0.1,)),
    jump=Size(0.006, (0.5,)),
    jump_chance=0.1,
    directions=_growing,
)
LEAK = Trait(
    "leak",
    ("carrier_leak_re", "carrier_leak_im"),
    "",
    TRANSMIT_CHAIN,
    jitter=0.001,
    drift=Size(0.0007),
    spread=Size(0.008, (0.1,)),
    jump=Size(0.008),
    jump_chance=0.2,
    directions=_growing,
)
PREAMBLE_CHAIN = (DROOP, IMAGE, COMPRESSION, LEAK)

# The whole frame shows the same traits without the preamble's own errors, which are these.
PREAMBLE_ERRORS = {"crystal": 0.25, "image": 0.003, "compression": 0.007, "leak": 0.001}
FRAME_CRYSTAL = replace(CRYSTAL_OFFSET, jitter=0.06)
FRAME_IMAGE = replace(IMAGE, columns=("frame_image_re", "frame_image_im"), jitter=0.0005)
# It shows the small jumps too, which a preamble's noise hides.
FRAME_LEAK = replace(
    LEAK, columns=("frame_leak_re", "frame_leak_im"), drift=Size(0.0013), jump_chance=0.45
)
# 802.11b leaves the phase of its first chip free, so these two may be OFDM's, turned.
DSSS_CHAIN = (replace(FRAME_IMAGE, name="dsss_image"), replace(FRAME_LEAK, name="dsss_leak"))
FRAME_CHAIN = (
    DROOP,
    FRAME_IMAGE,
    replace(
        IMAGE,
        name="image_slope",
        columns=("frame_image_slope_re", "frame_image_slope_im"),
        jitter=0.0005,
        drift=Size(0.0003),
        spread=Size(0.0025),
        jump=Size(0.002),
        jump_chance=0.04,
    ),
    replace(
        COMPRESSION,
        columns=("frame_compression_re", "frame_compression_im"),
        jitter=0.0008,
        drift=Size(0.0006),
        spread=Size(0.002, (0.1,)),
    ),
    FRAME_LEAK,
)
PHASE_NOISE = Trait(
    "phase_noise",
    ("phase_noise_deg",),
    "degrees",
    SYNTHESISER,
    jitter=0.12,
    drift=Size(0.03, (0.07,)),
    spread=Size(0.1, (0.35,)),
    jump=Size(0.2, (0.5,)),
    jump_chance=0.1,
    directions=_growing,
)

LEVEL = Trait("level", ("level_db",), "dB", PLACE, jitter=3.0, drift=Size(2.0), spread=Size(4.0))
CHANNEL = Trait(
    "channel",
    (),
    "",
    PLACE,
    jitter=0.1,
    drift=Size(0.015),
    spread=Size(0.3),
    jump=Size(0.05),
    jump_chance=0.2,
    credit=0.3,
)
