"""Hostile air under the address and undefined-behaviour sanitizers.

RFFI_FUZZ_SEEDS=1000 ./run pytest tests/phy makes a long run.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

import air
import bursts
from rffi.simulate.dsss import dsss_chips, header_bits, shape_chips
from rffi.simulate.mac import delimiter, vht_a_mpdu, with_fcs
from rffi.simulate.transmitter import ht_frame, legacy_frame, ofdm_frame

PROGRAM = Path(__file__).parents[2] / "build-dev" / "tests" / "phy" / "sanitized_receiver"
SEEDS = int(os.environ.get("RFFI_FUZZ_SEEDS", "4"))
ODD_VALUES = [np.nan, np.inf, -np.inf, 3e38, 1e19, 1e-44, 0]


def any_length(rng, limit):
    return int(rng.choice([rng.integers(20), rng.integers(limit), limit - 1 - rng.integers(3)]))


def honest_traffic(rng, fewest_bytes=14):
    modes = [6, 18, 54, "mcs0", "mcs4-short", "mcs7-short", "vht0", "vht8-short", 11, "5.5-short"]
    mode = modes[rng.integers(len(modes))]
    (psdu,), (burst,) = air.traffic(rng, mode, int(rng.integers(fewest_bytes, 400)), 1)
    return psdu, burst


def honest(rng):
    return honest_traffic(rng)[1]


def random_signal(rng):
    return bursts.with_signal(
        rng,
        rate_field=int(rng.integers(16)),
        length_bytes=any_length(rng, 4096),
        symbols=int(rng.integers(8)),
    )


def random_ht_signal(rng):
    return bursts.with_ht_signal(
        rng,
        mcs=int(rng.integers(rng.choice([8, 8, 128]))),
        length_bytes=any_length(rng, rng.choice([10_000, 49_200, 65_536])),
        legacy_length=any_length(rng, 4096),
        symbols=int(rng.integers(8)),
        short_gi=rng.random() < 0.5,
        aggregation=rng.random() < 0.5,
        extension_streams=int(rng.integers(4)),
    )


def random_vht_signal(rng):
    burst = bursts.vht(
        rng,
        symbols=int(rng.integers(12)),
        mcs=int(rng.integers(11)),
        short_gi=rng.random() < 0.5,
        one_less=rng.random() < 0.5,
    )
    if rng.random() < 0.5:
        burst[:400] = bursts.with_signal(rng, length_bytes=any_length(rng, 4096))
    return burst


def random_dsss(rng):
    """A frame that names its transmitter, under a header that is true half of the time."""
    rate_mbps, claimed_mbps = rng.choice([1, 2, 5.5, 11], 2)
    chips = dsss_chips(
        air.mpdu(rng, int(rng.integers(28, 40)), "02:00:00:00:00:0b"),
        rate_mbps,
        short_preamble=bool(rate_mbps > 1 and rng.random() < 0.7),
        header=header_bits(claimed_mbps, any_length(rng, 4098)) if rng.random() < 0.5 else None,
        scrambler_seed=int(rng.integers(128)),
    )
    burst = shape_chips(chips)
    return np.interp(np.arange(0, len(burst), 1 + rng.normal(0, 2e-4)), range(len(burst)), burst)


def random_delimiters(rng):
    parts = [
        delimiter(any_length(rng, rng.choice([100, 4096, 16_384])))
        + rng.bytes(4 * rng.integers(30))
        for _ in range(rng.integers(1, 30))
    ]
    psdu = b"".join(parts) + rng.bytes(rng.integers(4))
    if rng.random() < 0.5:
        return ofdm_frame(psdu, f"vht{rng.integers(3, 9)}" + "-short" * (rng.random() < 0.5))
    return ht_frame(psdu, int(rng.integers(3, 8)), aggregated=True)


def random_elements(rng, depth):
    """Those that the receiver reads, nested in each other, with lengths that are mostly true."""
    elements = b""
    for _ in range(rng.integers(1, 3 + 9 * depth)):
        number = int(rng.choice([0, 0, 0, 48, 71, 83, 221, 255]))
        body = bytes(rng.choice([0, 1, 48, 56, 255], rng.integers(rng.choice([5, 40]))).tolist())
        if depth and number in (0, 71) and rng.random() < 0.5:
            body = (bytes(number == 71) + random_elements(rng, depth - 1))[:255]
        length = len(body) if rng.random() < 0.97 else rng.integers(256)
        elements += bytes([number, length]) + body
    return elements


def random_management(rng):
    control = bytes([rng.choice([0x80, 0x50, 0xD0]), rng.choice([0, 0, 0x80])])
    mpdu = (control + rng.bytes(34) + random_elements(rng, 2))[: 10 + any_length(rng, 1500)]
    return legacy_frame(np.frombuffer(with_fcs(mpdu), np.uint8)[None], 36)[0]


MODERN_MODES = {
    1: "mcs2-ldpc mcs5-stbc vht8-ldpc-stbc-short he0-dcm-bcc he7-ltf1 he4-stbc-pe8 er0-106 eht9",
    4: "vht9-80mhz-short vht1-80mhz-ldpc-stbc he11-80mhz he3-80mhz-dcm-ltf1 eht13-80mhz",
}
FIELD_LIMITS = {
    **{"mcs": 16, "bandwidth": 2, "gi_ltf": 4, "last_segments": 4, "eht_sig_mcs": 4},
    **{"more_eht_sig_symbols": 32, "more_ltfs": 8, "length": 2**16, "aggregation": 2},
    **dict.fromkeys(["ldpc", "ldpc_extra", "stbc", "dcm", "one_less", "short_gi"], 2),
}


def modern(rng, psdu, width=1, **fields):
    mode = rng.choice(MODERN_MODES[width].split())
    psdu = psdu if mode.startswith("mcs") else vht_a_mpdu([psdu])
    return np.atleast_2d(ofdm_frame(psdu, mode, **fields)).sum(axis=0)


def random_modern(rng, width=1):
    """A good CRC over fields that lie, and often a SIGNAL that claims any length."""
    names = rng.choice(list(FIELD_LIMITS), rng.integers(5))
    fields = {name: int(rng.integers(FIELD_LIMITS[name])) for name in names}
    burst = modern(rng, air.mpdu(rng, int(rng.integers(14, 300))), width, **fields)
    if width == 1 and rng.random() < 0.3:
        is_repeated = np.allclose(burst[340:400], burst[420:480], atol=1e-3)
        signal = bursts.with_signal(rng, length_bytes=any_length(rng, rng.choice([60, 4096])))
        burst[320 : 400 + 80 * is_repeated] = np.tile(signal[320:], 1 + is_repeated)
    return burst


def mistreated(rng, burst):
    burst = air.shifted(burst, rng.uniform(-6e5, 6e5))
    place = rng.integers(len(burst))
    match rng.integers(9):
        case 0:
            burst = burst[:place]
        case 1:
            burst = burst[place // 4 :]
        case 2:
            burst[place // rng.integers(1, 9) :][: rng.integers(1, 90)] = rng.choice(ODD_VALUES)
        case 3:
            burst += 10 ** rng.uniform(-2, 0) * air.tone(len(burst), rng.uniform(-1e7, 1e7))
        case 4:
            burst = np.convolve(burst, air.noise(rng, rng.integers(1, 40), 0))
        case 5:
            burst *= 10 ** rng.uniform(-25, 25)
        case 6:
            burst += air.noise(rng, len(burst), rng.uniform(-3, 10))
        case 7:
            burst = np.clip(burst.view(float), -0.8, 0.8).view(complex)
    return burst


def run_sanitized(*arguments):
    """The bytes on each line that it prints."""
    run = subprocess.run(
        [PROGRAM, *arguments],
        capture_output=True,
        text=True,
        # GNU Radio's registries are never freed.
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},
        timeout=120,
    )
    assert run.returncode == 0, run.stderr
    return [list(map(bytes.fromhex, line.split())) for line in run.stdout.splitlines()]


def write_wide(path, samples):
    """80 MHz, and its lowest channel."""
    samples = samples[: len(samples) // 4 * 4]
    with np.errstate(over="ignore", invalid="ignore"):
        lowest = scipy.signal.resample_poly(air.shifted(samples, 30e6 / 4), 1, 4)
        lowest.astype(np.complex64).tofile(path)
        samples.astype(np.complex64).tofile(f"{path}.wide")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_is_overrun_and_honest_frames_still_arrive(seed, tmp_path):
    rng = np.random.default_rng(seed)
    builders = [honest, random_signal, random_ht_signal, random_vht_signal, random_delimiters] * 3
    builders += [random_dsss, random_management] * 3 + [bursts.dsss, *bursts.UNDECODED.values()]
    builders += [random_modern] * 20
    hostile = [mistreated(rng, rng.choice(builders)(rng)) for _ in range(300)]
    # These are long enough for a random body, which tells them from all the others.
    psdus, survivors = zip(*[honest_traffic(rng, 44) for _ in range(3)], strict=True)
    parts = [
        air.line_up(hostile[:-1], int(rng.integers(300)))[0],
        air.line_up(survivors, 300)[0],
        hostile[-1],
    ]
    with np.errstate(over="ignore"):
        np.concatenate(parts).astype(np.complex64).tofile(tmp_path / "air.cf32")

    alone, in_blocks = run_sanitized(tmp_path / "air.cf32")
    assert alone == in_blocks
    assert tuple(mpdu for mpdu in alone if mpdu in psdus) == psdus


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_wide_air_likewise(seed, tmp_path):
    rng = np.random.default_rng(seed)
    hostile = [mistreated(rng, random_modern(rng, 4)) for _ in range(40)]
    psdus = [air.mpdu(rng, int(rng.integers(44, 900))) for _ in range(3)]
    survivors = [modern(rng, psdu, 4) for psdu in psdus]
    write_wide(tmp_path / "air", air.line_up(hostile[1:] + survivors + hostile[:1], 1200)[0])
    alone, in_blocks = run_sanitized(tmp_path / "air")
    assert alone == in_blocks
    assert [mpdu for mpdu in alone if mpdu in psdus] == psdus


def test_an_outside_psdu_at_mcs_11_whose_mpdu_is_too_long_for_a_record(outside_data, tmp_path):
    stem = outside_data / "modern" / "ni_he_su_80_mcs11_ldpc"
    clean = air.read_cs16(f"{stem}.cs16") * 4
    rough = air.shifted(clean + 0.3j * np.roll(clean, 12), 110e3 / 4)
    samples = np.concatenate([clean, air.noisy(np.random.default_rng(0), rough, 43)])
    write_wide(tmp_path / "air", samples)
    assert run_sanitized("--psdus", tmp_path / "air") == [[Path(f"{stem}.psdu").read_bytes()] * 2]
