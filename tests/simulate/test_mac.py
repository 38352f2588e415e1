import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rffi.simulate import mac


def test_fcs_equals_another_transmitters(outside_data):
    psdu = np.load(outside_data / "gr-ieee802-11-frames.npz")["psdu_6_0"].tobytes()
    assert mac.with_fcs(psdu[:-4]) == psdu


@given(st.integers(28, 4095))
def test_data_frame_has_its_length_transmitter_and_fcs(length):
    frame = mac.data_frame("24:d7:eb:38:c7:e8", length, np.random.default_rng(0))
    assert len(frame) == length
    assert frame[10:16].hex(":") == "24:d7:eb:38:c7:e8"
    assert zlib.crc32(frame) == 0x2144DF1C


def test_data_frame_shorter_than_its_header_is_refused():
    with pytest.raises(ValueError, match="28 bytes"):
        mac.data_frame("02:00:00:00:00:02", 27, np.random.default_rng(0))


def test_empty_delimiter_is_the_one_seen_on_the_air():
    assert mac.delimiter(0) == bytes.fromhex("0000144e")


@given(st.lists(st.binary(min_size=1, max_size=300), min_size=1, max_size=5))
def test_subframes_start_on_words_and_the_last_is_not_padded(mpdus):
    psdu, start = mac.a_mpdu(mpdus), 0
    for mpdu in mpdus:
        assert int.from_bytes(psdu[start : start + 2], "little") == len(mpdu) << 4
        assert psdu[start + 3] == ord("N")
        end = start + 4 + len(mpdu)
        assert psdu[start + 4 : end] == mpdu
        start = (end + 3) // 4 * 4
    assert len(psdu) == end
