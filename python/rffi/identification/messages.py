"""What watching gives beside verdicts: alerts, which accuse, and notices, which do not."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from rffi.words import counted, printable, some

SPOOFED_ADDRESS, EVIL_TWIN = "spoofed_address", "evil_twin"
_DIFFERENCES_IN_A_SENTENCE = 3


@dataclass(frozen=True)
class Difference:
    """A feature that speaks against the claim."""

    feature: str
    unit: str
    enrolled: float
    heard: float

    def __str__(self) -> str:
        return f"{self.feature} {self.heard:g} (enrolled {self.enrolled:g})"


@dataclass(frozen=True)
class Alert:
    """Another radio uses an enrolled radio's address or, if there is an `ssid`, its SSID."""

    mac_address: str
    best_match: str
    """The other radio, if it is enrolled and the evidence for it is good; else empty."""
    score: float
    verdict: str
    """`mismatch` if there is a `best_match`, else `unknown`."""
    foreign_frames: int
    owner_frames: int
    """Frames that fitted the owner, since the first foreign one."""
    time_s: float
    sample_index: int
    label: str
    """The owner's."""
    frame_types: tuple[str, ...]
    snr_db: float
    differences: tuple[Difference, ...]
    frames: NDArray | None = field(default=None, repr=False, compare=False)
    """The foreign frames that were judged, as a `Judge` keeps them."""
    ssid: str = ""
    name: str = ""
    """The owner's in the roster."""
    frequency_hz: float = math.nan
    also: tuple[str, ...] = ()
    """Further addresses, or SSIDs, that the same radio has taken."""

    @property
    def kind(self) -> str:
        return EVIL_TWIN if self.ssid else SPOOFED_ADDRESS

    @property
    def subject(self) -> str:
        """What was taken."""
        return self.ssid or self.mac_address

    def __str__(self) -> str:
        known_as = self.name or (self.label if self.label != self.mac_address else "")
        if self.ssid:
            what = (
                f'evil twin: {self.mac_address} announces "{self.ssid}", the SSID of '
                f"{known_as or self.label}, and is another radio"
            )
        else:
            name = f" ({known_as})" if known_as and self.mac_address else ""
            taken = self.mac_address + name or f"the label {self.label}"
            other = f"the radio enrolled as {self.best_match}" if self.best_match else ""
            owner = ", while its owner transmits too" if self.owner_frames else ""
            what = f"{taken} is being used by {other or 'another radio'}{owner}"
        also = f" It has also taken {some(self.also)}." if self.also else ""
        frames = counted(self.foreign_frames, "frame")
        frames += f" ({', '.join(self.frame_types)})" if self.frame_types else ""
        frames += "" if math.isnan(self.snr_db) else f" at {self.snr_db:.0f} dB"
        crystal_first = sorted(self.differences, key=lambda found: found.unit != "ppm")
        differences = list(map(str, crystal_first[:_DIFFERENCES_IN_A_SENTENCE]))
        shown = f"showed {', '.join(differences)}" if differences else "did not fit"
        return printable(f"ALERT: {what}. {frames} {shown}.{also}")

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, frames=None))
        del fields["frames"]
        return {"alert": self.kind, **fields}

    def to_json(self) -> str:
        return json_line(self.as_dict())


@dataclass(frozen=True)
class Notice:
    kind: str
    """Such as `receiver_drift`, `frequency_assumed` or `undecided_frames`."""
    text: str
    mac_address: str = ""

    def __str__(self) -> str:
        return f"Notice: {printable(self.text)}"


def alerts_and_notices(said: list[Alert | Notice]) -> tuple[list[Alert], list[Notice]]:
    notices = dict.fromkeys(message for message in said if isinstance(message, Notice))
    return [message for message in said if isinstance(message, Alert)], list(notices)


def json_line(record: dict[str, Any]) -> str:
    """In ASCII, with `null` for the numbers that JSON lacks."""
    return json.dumps({key: None if _is_gap(value) else value for key, value in record.items()})


def _is_gap(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
