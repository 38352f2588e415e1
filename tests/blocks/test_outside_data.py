"""The receiver on real captures, and on frames from transmitters that are not ours."""

import json
from collections import Counter

import numpy as np
import pytest

import air
from gnuradio import gr_unittest, rffi
from rffi.address import format_address

LEGACY, HT = map(rffi.FRAME_FORMATS.index, ("legacy", "ht"))


class OutsideData(gr_unittest.TestCase):
    @pytest.fixture(autouse=True)
    def find_data(self, outside_data):
        self.data = outside_data

    def real_captures(self):
        expected = json.loads((self.data / "openofdm" / "expected.json").read_text())
        for name, facts in expected.items():
            samples = air.read_cs16(self.data / "openofdm" / name)
            yield samples, air.receive(samples), facts

    def test_every_legacy_frame_that_any_peer_decodes(self):
        found = 0
        for _, reception, facts in self.real_captures():
            got = Counter(
                (
                    frame["rate_mbps"],
                    frame["length_bytes"],
                    format_address(frame["transmitter_address"]) if frame["selected"] else None,
                    f"{frame['fcs']:08x}",
                )
                for frame in reception.good[reception.good["format"] == LEGACY]
            )
            wanted = Counter(
                (frame["rate_mbps"], frame["length"], frame["mac_address"], frame["fcs"])
                for frame in facts["legacy_frames"]
            )
            assert wanted <= got
            found += wanted.total()
        assert found == 186

    def test_every_ht_frame_is_decoded_or_counted(self):
        outcomes = Counter()
        for _, reception, _ in self.real_captures():
            is_ht = reception.frames["format"] == HT
            outcomes.update(np.array(reception.outcomes)[is_ht])
        assert outcomes == {"decoded": 55, "ht_multi_stream": 19}

    def test_every_preamble_is_found_once_and_left_untouched(self):
        for samples, reception, facts in self.real_captures():
            starts = reception.frames["sample_index"]
            # A second antenna's cyclic shift is a path four samples early.
            np.testing.assert_allclose(starts + 192, facts["lts_index"], atol=4)
            windows = samples[starts[:, None] + np.arange(32, 320)]
            assert reception.frames["preamble"].tobytes() == windows.tobytes()

    def test_another_transmitters_frames_at_every_rate(self):
        frames = np.load(self.data / "gr-ieee802-11-frames.npz")
        assert len(frames["index"]) == 48
        for rate, number, _, _ in frames["index"]:
            reception = air.receive(frames[f"iq_{rate}_{number}"])
            assert reception.payloads == [frames[f"psdu_{rate}_{number}"].tobytes()]
            assert reception.frames["sample_index"].tolist() == [0]

    def test_another_transmitters_802_11ac_and_a_mpdus(self):
        frames = np.load(self.data / "gr-ieee80211-frames.npz")
        names = [name for name in frames if not name.endswith(".fcs")]
        assert len(names) == 32
        for name in names:
            reception = air.receive(frames[name].sum(axis=0))
            if name.endswith("2ss"):
                assert reception.outcomes == [name.split("_")[0] + "_multi_stream"]
            else:
                assert reception.good["fcs"].tolist() == frames[f"{name}.fcs"].tolist(), name
                assert reception.frames["frame_misfit_db"][0] < -45, name

    def test_real_a_mpdus(self):
        reception = air.receive(air.read_cs16(self.data / "radios" / "picoscenes_one_radio.cs16"))
        assert reception.counters["decoded"] == 58
        assert reception.outcomes == ["decoded"] * 71
        assert np.count_nonzero(reception.frames["mpdu_index"] == 1) == 3
        assert np.count_nonzero(reception.frames["selected"]) == 58

    def test_the_standards_example_is_read_but_fails_its_fcs(self):
        reception = air.receive(np.fromfile(self.data / "annex-g" / "packet.cf32", np.complex64))
        (frame,) = reception.frames
        assert (frame["rate_mbps"], frame["length_bytes"]) == (36, 100)
        assert b"Joy, bright spark of divinity" in frame["mpdu"].tobytes()
        assert reception.outcomes == ["bad_fcs"]
        assert not frame["selected"]
