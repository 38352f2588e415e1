"""Writing the frames found in a recording back as SigMF annotations."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio.rffi.rffi_python import FRAME_FORMATS, FRAME_OUTCOMES
from numpy.typing import NDArray

from gnuradio.rffi.frame_rows import transmitter_addresses
from gnuradio.rffi.guarded_block import FrameSink
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.inputs.recordings.recording_input import RecordingInput
from gnuradio.rffi.inputs.recordings.sigmf_file import GENERATOR, sigmf_metadata, sigmf_time
from gnuradio.rffi.resampling import input_indices
from rffi.dataset.capture_record import replace_json
from rffi.errors import RffiError

_START, _LOWER_EDGE = "core:sample_start", "core:freq_lower_edge"


class Annotator(FrameSink):
    """One annotation for each burst. What the metadata holds is kept, and never repeated."""

    def __init__(self, source: Input) -> None:
        super().__init__("annotator")
        assert isinstance(source, RecordingInput)
        recording = source.recording
        if recording.container not in ("raw", "wav", "sigmf"):
            raise RffiError(f"{recording.name}: --annotate needs a raw, WAV or unpacked SigMF file")
        self.path = recording.metadata_path or Path(f"{recording.path}.sigmf-meta")
        self._source = source
        try:
            if self.path.exists():
                self._document = json.loads(self.path.read_bytes())
            else:
                self._document = _new_metadata(source)
            metadata = sigmf_metadata(self._document)
            self._offset = int(metadata["global"].get("core:offset", 0))
            self._annotations = metadata["annotations"] = list(metadata.get("annotations") or ())
            self._annotations.sort(key=_start)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RffiError(f"{self.path}: exists and is not SigMF metadata") from None
        self._bursts: dict[tuple[int, float], tuple[int, str, str]] = {}

    def take(self, frames: NDArray) -> None:
        rate_hz = self._source.index_rate_hz
        for start, count, address, frequency_hz, form, rate_mbps, outcome in zip(
            input_indices(frames["sample_index"], rate_hz).tolist(),
            input_indices(frames["sample_count"].astype(np.int64), rate_hz).tolist(),
            transmitter_addresses(frames),
            *(frames[name].tolist() for name in ("frequency_hz", "format", "rate_mbps", "outcome")),
            strict=True,
        ):
            if FRAME_OUTCOMES[outcome] == "truncated":  # A later run may see all of it.
                continue
            if start < 0:  # It began before the recording did.
                continue
            place = start + self._offset, frequency_hz
            if address or place not in self._bursts:  # Any MPDU of an A-MPDU may name it.
                about = f"{FRAME_FORMATS[form]}, {rate_mbps:.3g} Mb/s"
                comment = f"802.11 {about}, {FRAME_OUTCOMES[outcome]}"
                self._bursts[place] = (count, address or "802.11", comment)

    def close(self) -> None:
        annotations, half_hz = self._annotations, self._source.bandwidth_hz / 2
        ours = {
            (_start(entry), entry.get(_LOWER_EDGE))
            for entry in annotations
            if entry.get("core:generator") == GENERATOR
        }
        for (start, frequency_hz), (count, label, comment) in self._bursts.items():
            edges = {
                _LOWER_EDGE: frequency_hz - half_hz,
                "core:freq_upper_edge": frequency_hz + half_hz,
            }
            if ours.isdisjoint({(start, None), (start, edges[_LOWER_EDGE])}):
                annotations.append(
                    {
                        _START: start,
                        "core:sample_count": count,
                        **(edges if frequency_hz else {}),
                        "core:label": label,
                        "core:comment": comment,
                        "core:generator": GENERATOR,
                    }
                )
        annotations.sort(key=_start)
        replace_json(self.path, self._document)


def _start(annotation: dict[str, Any]) -> int:
    return int(annotation.get(_START) or 0)


def _new_metadata(source: RecordingInput) -> dict[str, Any]:
    """Describes a raw or WAV file where it lies, as a non-conforming dataset."""
    import sigmf

    recording = source.recording
    (segment,) = recording.segments
    fields = {
        "core:datatype": recording.form.sigmf_datatype,
        "core:sample_rate": recording.rate_hz,
        "core:dataset": recording.path.name,
    }
    if recording.container == "wav":
        used_bytes = segment.offset_bytes + segment.size_bytes
        fields["core:trailing_bytes"] = recording.path.stat().st_size - used_bytes
    meta = sigmf.SigMFFile(global_info=fields)
    capture = {
        "core:header_bytes": segment.offset_bytes,
        "core:frequency": source.settings["frequency_hz"],
        "core:datetime": segment.time_s and sigmf_time(segment.time_s),
    }
    meta.add_capture(0, {key: value for key, value in capture.items() if value})
    return dict(meta.ordered_metadata())
