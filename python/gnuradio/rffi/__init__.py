"""GNU Radio blocks that receive 802.11 frames and tell their transmitters apart."""

# ruff: noqa: E402
from gnuradio.rffi.compatibility import load_bindings

load_bindings()

from gnuradio.rffi.rffi_python import (
    FRAME_FLAWS,
    FRAME_FORMATS,
    FRAME_OUTCOMES,
    FRAME_TYPES,
    frame_decoder,
    frame_dtype,
    frame_equalizer,
    limit_simd,
    preamble_tap,
    receiver,
    rftap_dtype,
    sync_long,
    sync_short,
)

from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.frame_log import frame_log
from gnuradio.rffi.frame_plots import frame_plots
from gnuradio.rffi.identifier import identifier
from gnuradio.rffi.pcap_sink import pcap_sink

__all__ = [
    "FRAME_FLAWS",
    "FRAME_FORMATS",
    "FRAME_OUTCOMES",
    "FRAME_TYPES",
    "feature_sink",
    "frame_decoder",
    "frame_dtype",
    "frame_equalizer",
    "frame_log",
    "frame_plots",
    "identifier",
    "limit_simd",
    "pcap_sink",
    "preamble_tap",
    "receiver",
    "rftap_dtype",
    "sync_long",
    "sync_short",
]
