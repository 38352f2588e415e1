"""Where a recording's samples lie and what they are, whatever kind of file holds them."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from numpy.typing import NDArray

from gnuradio.rffi.inputs.recordings.labels import LabelSpan
from rffi.sample_formats import SampleFormat

TO_THE_END = sys.maxsize
CUT_SHORT = "it ends before its header says"


@dataclass
class Segment:
    """Samples that lie together in the file, and were taken without a break or a retune."""

    offset_bytes: int = 0
    size_bytes: int = TO_THE_END
    frequency_hz: float = 0.0
    """0 where unknown."""
    time_s: float | None = None
    """Of its first sample. Where unknown, time runs on from the segment before."""


@dataclass
class Recording:
    path: Path
    """The file that holds the samples."""
    container: str
    """`raw`, `pipe`, `wav`, `sigmf`, `sigmf_archive`, `npy`, `npz`, `mat` or `file_meta`."""
    form: SampleFormat
    rate_hz: float = 0.0
    """0 where the file does not say."""
    segments: list[Segment] = field(default_factory=lambda: [Segment()])
    antennas: int = 1
    """Their samples alternate."""
    damage: str = ""
    """How the file and its headers fail to end together."""
    unread: list[str] = field(default_factory=list)
    labels: list[LabelSpan] = field(default_factory=list)
    metadata_path: Path | None = None
    parts: tuple[NDArray, NDArray] | None = None
    """I and Q, each (rows, samples), where a library reads the file."""
    name: str = ""

    @property
    def stride_bytes(self) -> int:
        """From one of an antenna's samples to its next."""
        return self.form.sample_bytes * self.antennas
