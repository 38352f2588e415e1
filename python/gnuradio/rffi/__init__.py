"""GNU Radio blocks that receive 802.11 frames and tell their transmitters apart."""

from gnuradio.rffi.rffi_python import (
    FRAME_FORMATS,
    FRAME_OUTCOMES,
    frame_decoder,
    frame_dtype,
    frame_equalizer,
    longest_burst_samples,
    preamble_tap,
    receiver,
    rftap_dtype,
    sync_long,
    sync_short,
)

__all__ = [
    "FRAME_FORMATS",
    "FRAME_OUTCOMES",
    "frame_decoder",
    "frame_dtype",
    "frame_equalizer",
    "longest_burst_samples",
    "preamble_tap",
    "receiver",
    "rftap_dtype",
    "sync_long",
    "sync_short",
]
