"""One radio's flaws, and the makes that fleets are drawn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.channels import channel_frequency_hz
from rffi.errors import RffiError
from rffi.simulate import emission
from rffi.simulate.tones import Samples

REFERENCE_CHANNEL = 6
HZ_PER_PPM = channel_frequency_hz(REFERENCE_CHANNEL) / 1e6
"""On channel 6, where every offset in hertz is stated."""

_CYCLIC_SHIFTS_SAMPLES = {1: [0], 2: [0, 4], 3: [0, 2, 4]}  # IEEE 802.11-2020, table 19-9
MAX_CHAINS = max(_CYCLIC_SHIFTS_SAMPLES)


@dataclass(frozen=True, kw_only=True)
class Chain:
    """The modulator and amplifier behind one antenna. The defaults are perfect ones."""

    iq_image: complex = 0j
    """a in u = x + a conj(x) + b, the modulator's output for x of unit power."""
    iq_image_slope: complex = 0j
    """What a gains from the band's centre to subcarrier 26."""
    carrier_leak: complex = 0j
    """b in the same."""
    compression: complex = 0j
    """c in u + c u |u|^2 + d u |u|^4, the amplifier's output at its usual power."""
    fifth_order: complex = 0j
    """d in the same. A cubic fit to OFDM finds about c + 6 d."""


@dataclass(frozen=True)
class Radio(Chain):
    """A transmitter: its first chain, and what its chains share. The defaults are a perfect one."""

    cfo_hz: float = 0.0
    """The crystal's error as a carrier offset on channel 6. It drives the sampling clock too."""
    carrier_shift_hz: float = 0.0
    """Added to the carrier alone, as an imitator does by tuning."""
    transient_hz: float = 0.0
    """A in the turn-on transient A exp(-n / decay) sin(0.025 (crossing - n))."""
    transient_crossing_samples: float = 92.0
    transient_decay_samples: float = 46.0
    droop_db: float = 0.0
    """How much more gain the amplifier has at turn-on than once it is warm."""
    overshoot_db: float = 0.0
    """The same, but gone within a few microseconds."""
    sag_db: float = 0.0
    """The same, but lasting a hundred microseconds."""
    window_samples: float = 0.0
    """Over which one OFDM symbol fades into the next. The standard suggests 1."""
    ramp_samples: float = 0.0
    """Time constant of the amplifier's rise at a frame's start and of its fall at the end."""
    unsteadiness: float = 1.0
    """Factor on the phase noise, CFO jitter and transient jitter that the conditions state."""
    other_chains: tuple[Chain, ...] = ()

    def __post_init__(self) -> None:
        if len(self.other_chains) >= MAX_CHAINS:
            raise RffiError(f"a radio has at most {MAX_CHAINS} transmit chains")

    @property
    def crystal_ppm(self) -> float:
        return self.cfo_hz / HZ_PER_PPM

    @property
    def chains(self) -> tuple[Chain, ...]:
        return self, *self.other_chains

    def with_chains(self, count: int) -> "Radio":
        """The same radio with `count` chains like its first."""
        chain = Chain(**{name: getattr(self, name) for name in Chain.__annotations__})
        return replace(self, other_chains=(chain,) * (count - 1))

    def emitters(self) -> NDArray:
        """An `emission.EMITTER` for each chain."""
        shifts = _CYCLIC_SHIFTS_SAMPLES[len(self.chains)]
        rows = []
        for index, chain in enumerate(self.chains):
            values: dict[str, Any] = vars(self) | vars(chain)
            values |= {"chain": index, "shift_samples": shifts[index]}
            rows.append(tuple(values.get(name, 0) for name in emission.EMITTER.names or ()))
        return np.array(rows, emission.EMITTER)

    def emit(self, frames: Samples) -> Samples:
        """One frame or a batch as it leaves the first chain: on channel 6, with an exact clock."""
        rows = np.atleast_2d(frames)
        emitted = emission.emit(rows, self.emitters()[[0] * len(rows)], np.random.default_rng(0))
        return emitted[:, : rows.shape[1]].reshape(frames.shape)


ESP32 = Radio(
    cfo_hz=-28e3,
    transient_hz=165e3,
    compression=-0.014,
    droop_db=0.1,
    fifth_order=0.0003,
    window_samples=1.0,
    ramp_samples=2.0,
)
"""The average of three SMoRFFI devices. Its last three values are assumed."""

NO_TRANSIENT = replace(ESP32, transient_hz=0.0)

MAKES = {
    "esp32": ESP32,
    "no-transient": NO_TRANSIENT,
    "two-chains": Radio(
        cfo_hz=-16e3, compression=-0.005 + 0.003j, fifth_order=-0.0002, window_samples=2.0
    ).with_chains(2),
    "three-chains": Radio(
        cfo_hz=7e3, compression=-0.03 - 0.006j, fifth_order=0.001, droop_db=0.05, ramp_samples=5.0
    ).with_chains(3),
    # These four turn on and distort roughly as four real radios of different makes do.
    "access-point": Radio(
        cfo_hz=-16e3,
        transient_hz=-9e3,
        transient_crossing_samples=40.0,
        transient_decay_samples=90.0,
        iq_image=-0.004,
        compression=-0.004 - 0.004j,
        droop_db=-0.35,
        overshoot_db=-0.35,
        sag_db=-0.3,
        window_samples=1.0,
    ),
    "overshooting": Radio(
        cfo_hz=-5e3,
        compression=0.005 + 0.005j,
        droop_db=0.05,
        overshoot_db=1.9,
        window_samples=0.8,
        unsteadiness=0.4,
    ),
    "unsteady": Radio(
        cfo_hz=-38e3,
        iq_image=0.007,
        carrier_leak=-0.025 + 0.025j,
        compression=-0.023 - 0.019j,
        overshoot_db=-1.1,
        window_samples=1.0,
        unsteadiness=2.5,
    ),
    "hard-driven": Radio(
        cfo_hz=20e3,
        compression=-0.09,
        fifth_order=0.003,
        droop_db=-0.8,
        overshoot_db=-2.5,
        window_samples=0.4,
    ),
}
