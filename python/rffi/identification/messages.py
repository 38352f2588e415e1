"""What watching gives beside verdicts: alerts, which accuse, and notices, which do not."""

import json
import math
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Difference:
    """A feature that speaks against the claim."""

    feature: str
    unit: str
    enrolled: float
    heard: float


@dataclass(frozen=True)
class Alert:
    """Another radio uses an enrolled address. All but the last two fields are of its frames."""

    mac_address: str
    best_match: str
    """The other radio, if it is enrolled and the evidence for it is good; else empty."""
    score: float
    verdict: str
    """`mismatch` if there is a `best_match`, else `unknown`."""
    foreign_frames: int
    owner_frames: int
    """Frames that fitted the address's owner, since the first foreign one."""
    time_s: float
    sample_index: int
    label: str
    frame_types: tuple[str, ...]
    snr_db: float
    differences: tuple[Difference, ...]

    def __str__(self) -> str:
        other = f"the radio enrolled as {self.best_match}" if self.best_match else "another radio"
        owner = ", while its owner transmits too" if self.owner_frames else ""
        label = f" ({self.label})" if self.label != self.mac_address else ""
        return f"ALERT: {self.mac_address}{label} is being used by {other}{owner}"

    def to_json(self) -> str:
        known = {key: None if _is_nan(value) else value for key, value in asdict(self).items()}
        return json.dumps({"alert": "spoofed_address", **known})


@dataclass(frozen=True)
class Notice:
    kind: str
    """`receiver_drift`, `frequency_assumed` or `undecided_frames`."""
    text: str
    mac_address: str = ""

    def __str__(self) -> str:
        return f"Notice: {self.text}"


def alerts_and_notices(said: list[Alert | Notice]) -> tuple[list[Alert], list[Notice]]:
    notices = dict.fromkeys(message for message in said if isinstance(message, Notice))
    return [message for message in said if isinstance(message, Alert)], list(notices)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
