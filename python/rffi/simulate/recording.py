"""A campaign as a file of IQ samples, with its truth."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rffi.dataset.writer import format_header, format_rows
from rffi.errors import RffiError
from rffi.files import errors_naming
from rffi.parallel import progress_bar
from rffi.sample_formats import FORMAT_OF_SUFFIX, SAMPLE_FORMATS, SampleFormat
from rffi.simulate.air import TRUTH_COLUMNS, Air
from rffi.simulate.campaign import Campaign
from rffi.simulate.output import new_files
from rffi.simulate.tones import Samples
from rffi.simulate.traffic import Traffic

_LOUDEST_LEVEL_DBFS = -14.0
"""Leaves room for the level's jitter and for OFDM's peaks."""


def write_recording(
    path: str | Path,
    campaign: Campaign,
    traffic: Traffic | None = None,
    *,
    sample_format: str | None = None,
    truth_path: str | Path | None = None,
) -> int:
    """Write raw samples and return their number. The format defaults to the extension.

    There are as many MS/s as the widest frames have MHz. `truth_path` gets a row for each burst.
    """
    path = Path(path)
    name = sample_format or FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if name not in SAMPLE_FORMATS:
        raise RffiError(f"{path}: name a format, or end the name in .{', .'.join(SAMPLE_FORMATS)}")
    air = Air(campaign, traffic)
    # What an operator would turn the gain down to, so that the loudest radio fits an ADC.
    unclipped_gain = min(1.0, 10 ** ((_LOUDEST_LEVEL_DBFS - air.loudest_dbfs) / 20))
    paths = [path, Path(truth_path)] if truth_path else [path]
    stored_as = SAMPLE_FORMATS[name]
    sample_count = 0
    with ExitStack() as stack:
        expected_bytes = air.expected_samples * stored_as.sample_bytes
        drafts = stack.enter_context(new_files(paths, expected_bytes))
        write_samples, *truth_writers = (
            stack.enter_context(_writer(path, draft)) for path, draft in drafts.items()
        )
        for write_truth in truth_writers:
            write_truth(format_header(TRUTH_COLUMNS))
        bar = stack.enter_context(progress_bar())
        task = bar.add_task("Simulating", total=campaign.frame_count)
        for samples, truth in air.blocks():
            write_samples(_stored(samples, stored_as, unclipped_gain).data)
            for write_truth in truth_writers:
                write_truth(format_rows({name: truth[name] for name in truth}))
            sample_count += len(samples)
            bar.advance(task, len(truth))
    return sample_count


@contextmanager
def _writer(path: Path, draft: Path) -> Iterator[Callable[[bytes | memoryview], None]]:
    """With two files open, an error has to name the one that it came from."""

    def write(content: bytes | memoryview) -> None:
        with errors_naming(path):
            file.write(content)

    with errors_naming(path), draft.open("wb") as file:
        yield write


def _stored(samples: Samples, sample_format: SampleFormat, unclipped_gain: float) -> NDArray:
    dtype = np.dtype(sample_format.dtype)
    parts = samples.view(np.float32)
    if sample_format.is_integer:
        parts = parts * np.float32(unclipped_gain * sample_format.full_scale)
        parts += np.float32(sample_format.zero)
        np.clip(np.rint(parts, out=parts), np.iinfo(dtype).min, np.iinfo(dtype).max, out=parts)
    return parts.astype(dtype, copy=False)
