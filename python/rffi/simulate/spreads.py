"""How far radios differ from their make, from one day to the next, and from place to place."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rffi.simulate.radio import ESP32, Chain, Radio


class Trim(NamedTuple):
    """A calibration that usually lands near its old value, and now and then jumps."""

    usual: float = 0.0
    jump: float = 0.0
    jump_share: float = 0.0

    def scaled(self, factor: float) -> "Trim":
        return Trim(factor * self.usual, factor * self.jump, self.jump_share)

    def move(self, rng: np.random.Generator) -> complex:
        return _complex(self.jump if rng.random() < self.jump_share else self.usual, rng)


_IMAGE_TRIM = Trim(0.0007, jump=0.004, jump_share=0.12)
_LEAK_TRIM = Trim(0.001, jump=0.008, jump_share=0.3)
_BETWEEN_RADIOS = (
    *("cfo_hz", "transient_hz", "transient_crossing_samples", "transient_decay_samples"),
    *("iq_image", "iq_image_slope", "carrier_leak", "compression", "droop_db", "log_unsteadiness"),
)


@dataclass(frozen=True)
class Spreads:
    """Standard deviations, for a complex value of each part. Hertz are those of channel 6."""

    cfo_hz: float = 9e3
    """3.7 ppm."""
    transient_hz: float = 15e3
    """Of ESP32s. Other makes' spread is in proportion to their transient."""
    transient_crossing_samples: float = 3.0
    transient_decay_samples: float = 3.0
    iq_image: float = 0.004
    carrier_leak: float = 0.008
    compression: float = 0.002
    level_db: float = 4.0
    """Between places, like the next two."""
    cfo_shift_hz: float = 0.0
    longest_delay_samples: float = 6.0
    """Of a place's six paths, whose power has fallen by 1/e at half of it."""
    iq_image_slope: float = 0.0025
    droop_db: float = 0.05
    log_unsteadiness: float = 0.35
    day_cfo_hz: float = 490.0
    """0.2 ppm. Every day, the first included, lies this far from the radio as it was built."""
    day_iq_image: Trim = _IMAGE_TRIM
    day_carrier_leak: Trim = _LEAK_TRIM
    day_compression: float = 0.0005
    day_overshoot_db: float = 0.1

    @classmethod
    def simple(cls) -> "Spreads":
        return cls(
            cfo_shift_hz=400,
            longest_delay_samples=3,
            iq_image_slope=0,
            droop_db=0,
            log_unsteadiness=0,
            day_cfo_hz=0,
            day_iq_image=Trim(),
            day_carrier_leak=Trim(),
            day_compression=0,
            day_overshoot_db=0,
        )

    def scaled(self, spread: float = 1.0, drift: float = 1.0) -> "Spreads":
        """Radios of a make that differ `spread` times as much, and days `drift` times as much."""
        between_radios: dict[str, Any] = {n: spread * getattr(self, n) for n in _BETWEEN_RADIOS}
        return replace(
            self,
            **between_radios,
            day_cfo_hz=drift * self.day_cfo_hz,
            day_iq_image=self.day_iq_image.scaled(drift),
            day_carrier_leak=self.day_carrier_leak.scaled(drift),
            day_compression=drift * self.day_compression,
            day_overshoot_db=drift * self.day_overshoot_db,
        )

    def radio_of(self, make: Radio, rng: np.random.Generator) -> Radio:
        def chain_values(chain: Chain) -> dict[str, Any]:
            return {
                "iq_image": chain.iq_image + _complex(self.iq_image, rng),
                "carrier_leak": chain.carrier_leak + _complex(self.carrier_leak, rng),
                "compression": chain.compression + rng.normal(0, self.compression),
                "iq_image_slope": chain.iq_image_slope + _complex(self.iq_image_slope, rng),
            }

        transient_hz = self.transient_hz * abs(make.transient_hz) / ESP32.transient_hz
        return replace(
            make,
            cfo_hz=rng.normal(make.cfo_hz, self.cfo_hz),
            transient_hz=rng.normal(make.transient_hz, transient_hz),
            transient_crossing_samples=rng.normal(
                make.transient_crossing_samples, self.transient_crossing_samples
            ),
            transient_decay_samples=rng.normal(
                make.transient_decay_samples, self.transient_decay_samples
            ),
            **chain_values(make),
            droop_db=rng.normal(make.droop_db, self.droop_db),
            unsteadiness=make.unsteadiness * rng.lognormal(0, self.log_unsteadiness),
            other_chains=tuple(replace(c, **chain_values(c)) for c in make.other_chains),
        )

    def on_a_day(self, radio: Radio, rng: np.random.Generator) -> Radio:
        def chain_values(chain: Chain) -> dict[str, Any]:
            return {
                "iq_image": chain.iq_image + self.day_iq_image.move(rng),
                "carrier_leak": chain.carrier_leak + self.day_carrier_leak.move(rng),
                "compression": chain.compression + rng.normal(0, self.day_compression),
            }

        return replace(
            radio,
            cfo_hz=rng.normal(radio.cfo_hz, self.day_cfo_hz),
            **chain_values(radio),
            other_chains=tuple(replace(c, **chain_values(c)) for c in radio.other_chains),
            overshoot_db=rng.normal(radio.overshoot_db, self.day_overshoot_db),
        )


def _complex(spread: float, rng: np.random.Generator) -> complex:
    return complex(*rng.normal(0, spread, 2))
