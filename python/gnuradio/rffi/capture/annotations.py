"""Writing the frames found in a recording back as SigMF annotations."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FORMATS, FRAME_OUTCOMES
from numpy.typing import NDArray

from gnuradio.rffi.capture.recording import Recording
from gnuradio.rffi.guarded_block import FrameSink
from gnuradio.rffi.resampling import input_indices
from gnuradio.rffi.tally import transmitter_addresses
from rffi.dataset.capture_record import replace_json
from rffi.errors import RffiError

GENERATOR = "gr-rffi"


class Annotator(FrameSink):
    """One annotation for each burst. What the metadata holds is kept, and never repeated."""

    def __init__(self, recording: Recording, frequency_hz: float) -> None:
        super().__init__("annotator")
        if recording.container in ("pipe", "sigmf_archive"):
            raise RffiError(f"{recording.name}: --annotate needs a file, not a pipe or an archive")
        self.path = recording.metadata_path or Path(f"{recording.path}.sigmf-meta")
        self._recording = recording
        self._frequency_hz = frequency_hz
        try:
            exists = self.path.exists()
            self._metadata = json.loads(self.path.read_bytes()) if exists else self._new_metadata()
            self._offset = self._metadata["global"].get("core:offset", 0)
        except (ValueError, LookupError, TypeError):
            raise RffiError(f"{self.path}: exists and is not SigMF metadata") from None
        self._bursts: dict[int, tuple[int, str, str]] = {}

    def take(self, frames: NDArray) -> None:
        rate_hz = self._recording.rate_hz
        for start, count, address, form, rate_mbps, outcome in zip(
            input_indices(frames["sample_index"], rate_hz).tolist(),
            input_indices(frames["sample_count"].astype(np.int64), rate_hz).tolist(),
            transmitter_addresses(frames),
            *(frames[name].tolist() for name in ("format", "rate_mbps", "outcome")),
            strict=True,
        ):
            if FRAME_OUTCOMES[outcome] == "truncated":  # A later run may see all of it.
                continue
            if start < 0:  # It began before the recording did.
                continue
            if address or start not in self._bursts:  # Any MPDU of an A-MPDU may name it.
                about = f"{FRAME_FORMATS[form]}, {rate_mbps:.3g} Mb/s"
                comment = f"802.11 {about}, {FRAME_OUTCOMES[outcome]}"
                self._bursts[start] = (count, address or "802.11", comment)

    def close(self) -> None:
        annotations = self._metadata.setdefault("annotations", [])
        ours = {a["core:sample_start"] for a in annotations if a.get("core:generator") == GENERATOR}
        for start, (count, label, comment) in self._bursts.items():
            if start + self._offset not in ours:
                annotations.append(
                    {
                        "core:sample_start": start + self._offset,
                        "core:sample_count": count,
                        "core:label": label,
                        "core:comment": comment,
                        "core:generator": GENERATOR,
                    }
                )
        annotations.sort(key=lambda annotation: annotation["core:sample_start"])
        replace_json(self.path, self._metadata)

    def _new_metadata(self) -> dict[str, Any]:
        """Describes a raw or WAV file where it lies, as a non-conforming dataset."""
        import sigmf

        recording = self._recording
        fields = {
            "core:datatype": recording.form.sigmf_datatype,
            "core:sample_rate": recording.rate_hz,
            "core:dataset": recording.path.name,
        }
        if recording.size_bytes is not None:
            used_bytes = recording.offset_bytes + recording.size_bytes
            fields["core:trailing_bytes"] = recording.path.stat().st_size - used_bytes
        meta = sigmf.SigMFFile(global_info=fields)
        capture = {
            "core:header_bytes": recording.offset_bytes,
            "core:frequency": self._frequency_hz,
        }
        meta.add_capture(0, {key: value for key, value in capture.items() if value})
        return dict(meta.ordered_metadata())
