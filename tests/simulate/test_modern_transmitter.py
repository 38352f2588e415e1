"""LDPC, STBC, wide channels, 802.11ax and 802.11be, against other people's transmitters."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rffi.errors import RffiError
from rffi.simulate.coding import scrambler_sequences
from rffi.simulate.modes import Mode
from rffi.simulate.transmitter import ofdm_frame

FORMAT_NAMES = {"HT": "ht", "VHT": "vht", "HE-SU": "he", "EHT": "eht"}
FREE_FIELDS = "uplink", "bss_color", "sta_id", "aggregation"
# Most vectors were windowed or resampled. These two also passed a filter that is not flat.
MOST_ERROR_DB = {"real_he_su_80_mcs1_ldpc_ltf2x": -5, "ni_he_su_20_mcs8_ldpc": -18}


def header_of(burst):
    names = "ht_sig", "vht_sig_a", "he_sig_a", "u_sig", "eht_sig"
    return {key: value for name in names for key, value in burst.get(name, {}).items()}


def mode_of(burst):
    header, width_mhz = header_of(burst), burst["bandwidth_mhz"]
    return Mode(
        FORMAT_NAMES[burst["format"]],
        header["mcs"],
        width_mhz,
        ldpc=bool(header["ldpc"]),
        stbc=bool(header.get("stbc")),
        guard_ns=round(1000 * burst.get("gi_us", 0.8)),
        ltf_size=int(burst.get("he_ltf", "2")[0]),
        extension_us=(burst["signalled_end"] - burst["data_end"]) // width_mhz // 4 * 4,
    )


def rebuilt(folder, burst):
    psdu = (folder / burst["psdu_file"]).read_bytes()[burst["psdu_offset"] :]
    length = 4 * burst["vht_sig_b"]["length"] if "vht_sig_b" in burst else burst["psdu_length"]
    first = list(map(int, burst.get("scrambler_first7") or burst["scrambler_first11"]))
    [seed] = np.flatnonzero((scrambler_sequences(len(first))[:, : len(first)] == first).all(axis=1))
    fields = {name: value for name, value in header_of(burst).items() if name in FREE_FIELDS}
    frame = ofdm_frame(psdu[:length], mode_of(burst), seed, **fields)
    return np.atleast_2d(frame)[:, : burst["data_end"] - burst["start"]]


def aligned(path, burst, ours, rate_hz):
    """Their burst, at the delay and the gain that best match our first 320 samples."""
    samples = np.fromfile(path, np.int16).astype(np.float32).view(np.complex64)
    if path.name.startswith("real"):
        samples = samples * np.exp(
            -2j * np.pi * burst["cfo_hz"] / rate_hz * np.arange(len(samples))
        )
    cuts = [samples[burst["start"] + delay :][: len(ours)] for delay in range(-4, 5)]
    gains = [np.vdot(ours[:320], cut[:320]) / np.vdot(ours[:320], ours[:320]) for cut in cuts]
    best = np.argmax(np.abs(gains))
    return cuts[best] / gains[best]


@pytest.fixture(scope="module")
def pairs(outside_data):
    """For each chain of each burst with one stream: its name, its entry, ours and theirs."""
    folder, found = outside_data / "modern", []
    for vector in json.loads((folder / "index.json").read_text())["vectors"]:
        for burst in vector["bursts"]:
            if burst.get("nss") == 1 and "psdu_file" in burst and "antenna" not in vector["name"]:
                for ours, file in zip(rebuilt(folder, burst), vector["files"], strict=True):
                    theirs = aligned(folder / file, burst, ours, vector["sample_rate"])
                    found.append((vector["name"], burst, ours, theirs))
    assert len(found) == 39
    return found


def test_frames_equal_the_outside_vectors_sample_for_sample(pairs):
    for name, burst, ours, theirs in pairs:
        mode, error = mode_of(burst), np.abs(ours - theirs) ** 2
        if header_of(burst).get("pre_fec_padding"):  # Filler is each transmitter's own choice.
            error = error[: -mode.samples(12_800 + mode.guard_ns)]
        if name.startswith("cppgen") and burst["ldpc"]["extra_by_rule"]:
            # Its SIGNAL field ends one symbol before the frame does.
            assert burst["l_sig"]["length"] == 3 * (len(ours) - 400) // 80 - 6
            error[320:400] = 0
        stretch = mode.samples(4000)
        stretches = error[: len(error) // stretch * stretch].reshape(-1, stretch)
        worst_db = 10 * np.log10(np.median(stretches, axis=1).max())
        assert worst_db < MOST_ERROR_DB.get(name, -25), name


def test_a_last_symbol_equals_theirs_but_for_its_filler(pairs):
    for name, burst, ours, theirs in pairs:
        if header_of(burst).get("pre_fec_padding") and name not in MOST_ERROR_DB:
            mode = replace(mode_of(burst), extension_us=0)
            psdus = np.zeros((30, burst["psdu_length"]), np.uint8)
            others = ofdm_frame(psdus, mode, np.arange(1, 31))
            symbols = np.vstack([ours - theirs, others])[:, -mode.tones.fft_size - 4 : -4]
            difference, *spectra = np.fft.fft(symbols, norm="ortho")
            carries_data = np.std(spectra, axis=0) > 0.1
            assert carries_data.sum() >= 60
            # That generator puts the tail before the last bits of padding, not after them.
            excused = 5 if name == "pygen_eht_20_mcs0_bcc" else 0
            assert np.sum(np.abs(difference[carries_data]) > 0.1) == excused, name


@pytest.mark.parametrize(
    ("name", "rate_mbps"),
    [
        ("mcs7-40mhz-short-ldpc", 150),
        ("vht9-40mhz-stbc", 180),
        ("vht9-80mhz-short-ldpc", 433.3),
        ("he11", 143.4),
        ("he11-80mhz-gi3.2-stbc", 510.4),
        ("he4-40mhz-dcm-gi1.6", 48.8),
        ("he9-bcc-ltf1", 114.7),
        ("er0-bcc-dcm", 4.3),
        ("er0-106", 3.8),
        ("eht13-ltf4-gi0.8", 172.1),
    ],
)
def test_frames_have_the_standards_rate_and_unit_power(name, rate_mbps):
    mode = Mode.named(name)
    psdu = np.random.default_rng(0).bytes(round(rate_mbps * 250))
    short, long = (ofdm_frame(part, mode) for part in (psdu[:100], psdu))
    extra_us = (long.shape[-1] - short.shape[-1]) / mode.width_mhz
    assert 8 * (len(psdu) - 100) / extra_us == pytest.approx(rate_mbps, rel=0.02)
    assert long.dtype == np.complex64
    assert np.mean(np.abs(long) ** 2) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("name", ["mcs3-stbc-ldpc", "vht9-80mhz", "he0-bcc-dcm", "eht13-pe8"])
def test_a_batch_equals_its_frames_one_by_one(name):
    rng = np.random.default_rng(0)
    for length in (1, 77, 400):
        psdus, seeds = rng.integers(0, 256, (3, length), dtype=np.uint8), rng.integers(1, 128, 3)
        singly = [ofdm_frame(psdu, name, seed) for psdu, seed in zip(psdus, seeds, strict=True)]
        np.testing.assert_allclose(ofdm_frame(psdus, name, seeds), singly, atol=1e-5)


def test_a_name_takes_the_usual_choice_for_what_it_leaves_out():
    assert Mode.named("vht3") == Mode("vht", 3)
    assert Mode.named("he3") == Mode("he", 3, ldpc=True, ltf_size=2, guard_ns=800)
    assert Mode.named("he3-ltf4") == replace(Mode.named("he3"), ltf_size=4, guard_ns=3200)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("he12", "no rate 'he12'"),
        ("", "no rate ''"),
        ("mcs7-80mhz", "no option -80mhz"),
        ("vht9", "only with -40mhz or -80mhz"),
        ("he10-bcc", "only 20 MHz and MCS 9"),
        ("he3-ldpc-bcc", "contradicts"),
        ("he3-ltf1-gi3.2", "do not go together"),
        ("he2-dcm", "DCM needs"),
        ("he2-stbc-ltf4-gi0.8", "no way to signal"),
        ("er1-106", "only MCS 0"),
    ],
)
def test_a_mode_that_the_standard_lacks_is_refused(name, cause):
    with pytest.raises(RffiError, match=cause):
        Mode.named(name)
