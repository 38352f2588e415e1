"""Outside waveforms with LDPC, STBC, wide channels, 802.11ax and 802.11be."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import air
from gnuradio import rffi

DECODED = [
    "cppgen_ht_20_ldpc_all_12_codes",
    "matlab_ht_20_mcs1_stbc",
    "matlab_ht_20_mcs1_stbc_one_antenna",
    *(f"ni_vht_{case}_bcc" for case in ("20_mcs0", "40_mcs0", "40_mcs8", "80_mcs0")),
    "matlab_he_su_20_mcs3_ldpc_extra",
    *(f"ni_he_su_{width}_mcs0_ldpc" for width in (20, 40, 80)),
    *(f"ni_he_su_{case}_ldpc" for case in ("20_mcs8", "80_mcs7")),
    "real_he_su_80_mcs1_ldpc_ltf2x",
    *(f"pygen_eht_{case}" for case in ("20_mcs0_bcc", "20_mcs3_ldpc", "20_mcs7_ldpc")),
    "pygen_eht_80_mcs13_ldpc",
]
OVERSIZE = "ni_he_su_80_mcs11_ldpc"
"""Its MPDU is longer than the standard allows and a record holds. tests/phy checks its PSDU."""
REFUSED = {
    "real_eht_20_mcs0_2ss_ldpc_extra": "eht_multi_stream",
    "real_ht_20_mcs15_mcs14_2ss_one_antenna": "ht_multi_stream",
    "grwifi_ht_20_mcs12_2ss_bcc": "ht_multi_stream",
    "grwifi_vht_20_mcs4_2ss_bcc": "vht_multi_stream",
    "ni_he_su_160_seen_through_20": "he_wide",
    "ni_eht_320_seen_through_20": "eht_wide",
}
SNR_DB_BY_MCS = [12, 15, 17, 20, 23, 27, 28, 30, 35, 36, 39, 41, 45, 47]
"""A few dB more than each needs in the echo's notches."""


@dataclass
class Vector:
    folder: Path
    facts: dict

    @property
    def width(self):
        return round(self.facts["sample_rate"] / 20e6)

    @property
    def samples(self):
        """At unit power, as one antenna hears all transmit chains."""
        chains = [air.read_cs16(self.folder / name) for name in self.facts["files"]]
        total = sum(chain * 0.7j**index for index, chain in enumerate(chains))
        return total / np.sqrt(np.mean(abs(total[abs(total) > 0.01 * abs(total).max()]) ** 2))

    @property
    def mpdus(self):
        found = []
        for burst in self.facts["bursts"]:
            psdu = (self.folder / burst["psdu_file"]).read_bytes()[burst["psdu_offset"] :]
            found += [psdu[m["offset"] : m["offset"] + m["length"]] for m in burst["mpdus"]]
        return found

    def check(self, reception):
        """Some hold no FCS, so bad frames' bytes count too."""
        frames, bursts = reception.frames, self.facts["bursts"]
        assert [f["mpdu"][: f["mpdu_bytes"]].tobytes() for f in frames if f["mpdu_bytes"]] == (
            self.mpdus
        )
        assert len(reception.good) == len(self.facts["fcs"])
        assert len(frames) == len(bursts)
        for frame, burst in zip(frames, bursts, strict=True):
            assert rffi.FRAME_FORMATS[frame["format"]] == burst["format"].split("-")[0].lower()
            assert frame["width_mhz"] == burst["bandwidth_mhz"]
            assert frame["ldpc"] == ("ldpc" in burst)
            end = (frame["sample_index"] + frame["sample_count"]) * self.width
            latest_end = max(burst["data_end"], burst["signalled_end"])
            assert burst["data_end"] - 9 * self.width <= end <= latest_end + 9 * self.width


@pytest.fixture
def vectors(outside_data):
    folder = outside_data / "modern"
    listed = json.loads((folder / "index.json").read_text())["vectors"]
    return {facts["name"]: Vector(folder, facts) for facts in listed}


def test_no_vector_is_left_out(vectors):
    assert set(vectors) == {*DECODED, OVERSIZE, *REFUSED}


@pytest.mark.parametrize("name", DECODED)
def test_bit_for_bit_on_every_primary_channel(vectors, name):
    vector = vectors[name]
    for primary in range(vector.width):
        vector.check(air.receive_wide(vector.samples, vector.width, primary))


@pytest.mark.parametrize("name", DECODED)
def test_through_an_echo_a_cfo_and_noise(vectors, name):
    vector, rng = vectors[name], np.random.default_rng(3)
    echo = np.zeros(3 * vector.width + 1, complex)
    echo[[0, -1]] = 0.93, 0.37j
    samples = air.shifted(np.convolve(vector.samples, echo), 110e3 / vector.width)
    mcs = max(
        burst[key]["mcs"]
        for burst in vector.facts["bursts"]
        for key in burst.keys() & {"ht_sig", "vht_sig_a", "he_sig_a", "eht_sig"}
    )
    samples = air.noisy(rng, samples, SNR_DB_BY_MCS[mcs])
    vector.check(air.receive_wide(samples, vector.width, vector.width // 2))


@pytest.mark.parametrize(("name", "outcome"), REFUSED.items())
def test_the_others_are_counted_by_cause(vectors, name, outcome):
    vector = vectors[name]
    counters = air.receive(vector.samples).counters
    assert (counters[outcome], counters["decoded"]) == (len(vector.facts["bursts"]), 0)


def test_a_wide_frame_is_counted_where_the_band_lacks_a_part_of_it(vectors):
    spectrum = np.fft.fft(np.tile(vectors["ni_vht_40_mcs8_bcc"].samples, 3))
    half = len(spectrum) // 2
    # Its lower half becomes the band's upper channel, and its upper half lies outside.
    samples = air.noisy(np.random.default_rng(0), np.fft.ifft(spectrum[half:], 2 * half), 35)
    assert air.receive_wide(samples, 2, 1).outcomes == ["vht_wide"] * 3
