"""What the receiver decodes, what it only recognises, and whom it names as the transmitter."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import air
import bursts
from gnuradio import gr_unittest, rffi
from rffi.address import format_address
from rffi.simulate.mac import a_mpdu, delimiter, vht_a_mpdu, with_fcs
from rffi.simulate.transmitter import ht_frame, legacy_frame, ofdm_frame

LEGACY_RATES = [6, 9, 12, 18, 24, 36, 48, 54]
HT_MODES = [f"mcs{mcs}{guard}" for mcs in range(8) for guard in ("", "-short")]
VHT_MODES = [f"vht{mcs}{guard}" for mcs in range(9) for guard in ("", "-short")]


class Formats(gr_unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(1)

    def receive(self, sent, snr_db=35, **options):
        return air.receive(air.noisy(self.rng, air.line_up(sent, 320)[0], snr_db), **options)

    def test_every_mode_at_the_shortest_and_longest_length(self):
        modes = [mode for mode in LEGACY_RATES + HT_MODES for _ in range(2)]
        psdus = [air.mpdu(self.rng, length) for length in (14, 4095) * (len(modes) // 2)]
        sent = [air.modulate(psdu, mode, self.rng) for psdu, mode in zip(psdus, modes, strict=True)]
        reception = self.receive(sent)
        assert reception.payloads == psdus
        assert reception.frames["sample_count"].tolist() == [len(burst) for burst in sent]
        rates = reception.frames["rate_mbps"][::2]
        np.testing.assert_allclose(
            rates[[*range(10), -2, -1]], [*LEGACY_RATES, 6.5, 7.22, 65, 72.2], 1e-3
        )

    @given(
        st.sampled_from(LEGACY_RATES + HT_MODES + VHT_MODES),
        st.integers(14, 4095),
        st.integers(0, 2**32),
    )
    def test_any_frame_that_fills_the_input_exactly(self, mode, length_bytes, seed):
        psdus, (burst,) = air.traffic(np.random.default_rng(seed), mode, length_bytes, 1)
        assert air.receive(burst).payloads == psdus

    def test_ht_mpdu_longer_than_any_legacy_one(self):
        psdus, sent = air.traffic(self.rng, "mcs5", 7991, 1)
        assert self.receive(sent).payloads == psdus

    def test_vht_at_the_shortest_and_longest_length(self):
        for mode in VHT_MODES:
            longest = 11_454 if int(mode[3]) > 1 else 4400
            psdus = [air.mpdu(self.rng, length) for length in (14, longest)]
            sent = [air.modulate(psdu, mode, self.rng) for psdu in psdus]
            reception = self.receive(sent)
            assert reception.payloads == psdus, mode
            assert reception.frames["sample_count"].tolist() == [len(burst) for burst in sent]
        assert reception.frames[["mcs", "short_gi"]].tolist() == [(8, True)] * 2
        np.testing.assert_allclose(reception.frames["rate_mbps"], 86.67, 1e-3)

    def test_vht_with_every_count_of_short_symbols_is_measured(self):
        psdus = [air.mpdu(self.rng, length) for length in range(28, 330, 7)]
        for mode in ("vht0-short", "vht2-short", "vht8-short"):
            reception = self.receive([air.modulate(psdu, mode, self.rng) for psdu in psdus], 45)
            assert reception.payloads == psdus
            assert (reception.frames["frame_misfit_db"] < -40).all()

    def test_longest_vht_a_mpdu_skips_what_is_too_long(self):
        mpdus = [air.mpdu(self.rng, length) for length in (11_454, 11_455, 11_454, 16_383, 4097)]
        burst = ofdm_frame(vht_a_mpdu(mpdus), "vht8-short")
        assert self.receive([burst]).payloads == [mpdu for mpdu in mpdus if len(mpdu) <= 11_454]

    def test_corrupt_vht_signal(self):
        assert self.receive([bursts.vht(self.rng, flip=[30])]).outcomes == ["bad_ht_signal"]

    def test_other_formats_are_counted_and_skipped(self):
        builders = [
            *bursts.UNDECODED.items(),
            ("he_multi_stream", lambda rng: bursts.he(rng, extended_range=True)),
        ]
        for outcome, build in builders:
            with self.subTest(outcome):
                _, (ours,) = air.traffic(self.rng, 24, 100, 1)
                reception = self.receive([build(self.rng), ours] * 10, snr_db=15)
                assert reception.outcomes == [outcome, "decoded"] * 10
                assert reception.counters[outcome] == 10
                assert reception.counters["non_ofdm_bursts"] == 0
                assert rffi.FRAME_FORMATS[reception.frames["format"][0]] == outcome.split("_")[0]

    def test_802_11b_is_counted_as_energy(self):
        _, ours = air.traffic(self.rng, 6, 100, 1)
        reception = self.receive([bursts.dsss(self.rng), *ours] * 10, snr_db=15)
        assert reception.counters["non_ofdm_bursts"] == 10
        assert reception.outcomes == ["decoded"] * 10

    def test_a_mpdu_gives_every_mpdu_and_one_row(self):
        mpdus = [air.mpdu(self.rng, length) for length in (14, 101, 102, 103, 4095, 28)]
        reception = self.receive([ht_frame(a_mpdu(mpdus), 4, aggregated=True)] * 2)
        assert reception.payloads == mpdus * 2
        assert reception.frames["mpdu_index"].tolist() == [*range(6)] * 2
        assert np.flatnonzero(reception.frames["selected"]).tolist() == [1, 7]
        assert reception.counters["decoded"] == 2

    def test_a_mpdu_survives_spacers_and_damage(self):
        mpdus = [air.mpdu(self.rng, 200) for _ in range(4)]
        parts = [bytearray(delimiter(200) + mpdu) for mpdu in mpdus]
        parts[0][50] ^= 1
        parts[1][1] ^= 4
        spacer = bytes.fromhex("0000144e")
        reception = self.receive([ht_frame(spacer.join(parts), 7, aggregated=True)])
        assert reception.outcomes == ["bad_fcs", "decoded", "decoded"]
        assert reception.payloads == mpdus[2:]
        assert reception.frames["selected"].tolist() == [False, True, False]

    def test_longest_a_mpdu_with_more_mpdus_than_a_buffer_holds(self):
        mpdus = [air.mpdu(self.rng, 28) for _ in range(1530)]
        burst = ht_frame(a_mpdu(mpdus), 7, short_gi=True, aggregated=True)
        assert self.receive([burst] * 3).payloads == mpdus * 3

    def test_a_mpdu_keeps_what_came_before_the_input_ends(self):
        mpdus = [air.mpdu(self.rng, 500) for _ in range(10)]
        burst = ht_frame(a_mpdu(mpdus), 1, aggregated=True)
        assert air.receive(burst[: len(burst) * 55 // 100]).payloads == mpdus[:5]

    def test_which_frames_name_their_transmitter(self):
        def transmitter(frame_control):
            header = bytes([frame_control]) + bytes(9) + bytes.fromhex("031122334455")
            (frame,) = air.receive(legacy_frame(with_fcs(header + bytes(12)), 12)).good
            return format_address(frame["transmitter_address"]) if frame["selected"] else None

        beacon, qos_data, ack, cts, version_1 = 0x80, 0x88, 0xD4, 0xC4, 0x89
        for frame_control in (beacon, qos_data):
            assert transmitter(frame_control) == "03:11:22:33:44:55"
        for control_subtype in (2, 4, 5, 8, 9, 10, 11):
            assert transmitter(control_subtype << 4 | 4) == "02:11:22:33:44:55"
        for frame_control in (ack, cts, version_1):
            assert transmitter(frame_control) is None

    def test_frame_types_are_named_if_the_fcs_is_good(self):
        names = {0x80: "beacon", 0x50: "probe_response", 0xA0: "disassociation", 0xD0: "action"}
        names |= {0xC0: "deauthentication", 0x94: "block_ack", 0xB4: "rts", 0xD4: "ack"}
        names |= {0x08: "data", 0x88: "qos_data", 0xC8: "qos_null", 0x89: "", 0x0C: ""}
        psdus = [with_fcs(bytes([first]) + bytes(27)) for first in names] + [b"\x88" * 32]
        frames = self.receive([legacy_frame(psdu, 12) for psdu in psdus]).frames
        assert [rffi.FRAME_TYPES[code] for code in frames["frame_type"]] == [*names.values(), ""]
