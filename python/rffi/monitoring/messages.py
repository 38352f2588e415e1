"""What watching gives beside verdicts: alerts, which accuse, and notices, which do not."""

import json
import math
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rffi.words import counted, printable, some

SPOOFED_ADDRESS, EVIL_TWIN, UNVERIFIABLE = "spoofed_address", "evil_twin", "unverifiable"
DEAF = "deaf"
_DIFFERENCES_IN_A_SENTENCE = 3
_no_frames = partial(np.empty, 0)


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
    """An enrolled radio's address or SSID is misused, or may be, or the monitor cannot tell."""

    kind: str
    _: KW_ONLY
    mac_address: str = ""
    best_match: str = ""
    """The other radio, if it is enrolled and the evidence for it is good; else empty."""
    score: float = 0.0
    verdict: str = "unknown"
    """`mismatch` if there is a `best_match`."""
    foreign_frames: int = 0
    owner_frames: int = 0
    """Frames that fitted the owner, since the first foreign one."""
    time_s: float = math.nan
    sample_index: int = 0
    label: str = ""
    """The owner's."""
    frame_types: tuple[str, ...] = ()
    snr_db: float = math.nan
    differences: tuple[Difference, ...] = ()
    ssid: str = ""
    name: str = ""
    """The owner's in the roster."""
    frequency_hz: float = math.nan
    also: tuple[str, ...] = ()
    """Further addresses, or SSIDs, that the same radio has taken."""
    incident: int = 0
    """The same in every alert on one attacking radio."""
    severity: str
    """`low`, `medium` or `high`."""
    receiver: str = ""
    level_dbfs: float = math.nan
    reason: str

    # These stay inside the program.
    frames: NDArray = field(default_factory=_no_frames, repr=False, compare=False)
    witnesses: NDArray = field(default_factory=_no_frames, repr=False, compare=False)
    """The foreign frames and the owner's latest, as `watched_frames`."""
    guarded_ssid: str = field(default="", repr=False)
    """Which `ssid` is, or looks like."""
    number: int = field(default=0, repr=False)
    """Of the frame that raised it."""

    @property
    def subject(self) -> str:
        """What was taken."""
        return self.guarded_ssid or self.mac_address or self.label

    def __str__(self) -> str:
        if self.kind == DEAF:
            return printable(f"ALERT: {self.receiver} cannot keep watch. {self.reason}")
        known_as = self.name or (self.label if self.label != self.mac_address else "")
        name = f" ({known_as})" if known_as and self.mac_address else ""
        taken = self.mac_address + name or f"the label {self.label}"
        if self.kind == EVIL_TWIN:
            what = f'evil twin: {self.mac_address} announces "{self.ssid}"'
            what += f", the SSID of {known_as}" if known_as else ""
        elif self.kind == UNVERIFIABLE:
            what = f"frames from {taken} cannot be checked"
        else:
            other = f"the radio enrolled as {self.best_match}" if self.best_match else ""
            owner = ", while its owner transmits too" if self.owner_frames else ""
            what = f"{taken} is being used by {other or 'another radio'}{owner}"
        also = f" It has also taken {some(self.also)}." if self.also else ""
        frames = counted(self.foreign_frames, "frame")
        frames += f" ({', '.join(self.frame_types)})" if self.frame_types else ""
        frames += "" if math.isnan(self.snr_db) else f" at {self.snr_db:.0f} dB"
        differences = list(map(str, self.differences[:_DIFFERENCES_IN_A_SENTENCE]))
        shown = f"showed {', '.join(differences)}" if differences else "in all"
        return printable(f"ALERT: {what}: {self.reason}. {frames} {shown}.{also}")

    def as_dict(self) -> dict[str, Any]:
        told = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        told["differences"] = tuple(map(asdict, self.differences))
        return {"alert": told.pop("kind"), **told}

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
