"""The stream tags with which a source dates and places its samples, spelt as UHD spells them."""

import pmt

from gnuradio import gr

TIME_KEY = pmt.intern("rx_time")


def tag_time(block: gr.basic_block, index: int, time_s: float, fine_s: float = 0.0) -> None:
    """At `time_s + fine_s`: one float holds Unix time only to five samples."""
    carry, fraction_s = divmod(max(time_s, 0) % 1 + fine_s, 1)
    whole_s = pmt.from_uint64(max(0, int(time_s) + int(carry)))
    block.add_item_tag(0, index, TIME_KEY, pmt.make_tuple(whole_s, pmt.from_double(fraction_s)))


def tag_frequency(block: gr.basic_block, index: int, frequency_hz: float) -> None:
    block.add_item_tag(0, index, pmt.intern("rx_freq"), pmt.from_double(frequency_hz))
