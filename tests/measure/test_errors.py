"""The stated errors against the true ones, on simulated fleets in easy and in hard conditions."""

from dataclasses import replace

import numpy as np
import pytest

from measured import errors, measured, rms_of_parts, rms_score
from rffi.simulate import ESP32, FIELD_TRAFFIC, N210, Air, Campaign, Fleet, Spreads, Traffic

FLEET = Fleet(30, seed=11)
BLOCK_ACKS = Traffic(["24"], 32)
CHAIN_VALUES = {
    "frame_image": lambda chain: chain.iq_image,
    "frame_image_slope": lambda chain: chain.iq_image_slope,
    "frame_leak": lambda chain: chain.carrier_leak,
    "frame_compression": lambda chain: chain.compression + 6 * chain.fifth_order,
}


def heard(fleet, traffic=FIELD_TRAFFIC):
    """The measurements, and the true values: of several chains, their mean."""
    air = Air(Campaign(fleet, 4, place=1), traffic)
    samples, truth = air.whole()
    table = measured(samples)
    assert len(table) > 0.6 * len(truth)
    truth = truth.iloc[np.searchsorted(truth.sample_index, table.sample_index - 100)]
    radios = [air.links[number - 1].radio for number in truth.device_number]
    return table, {
        "frame_cfo_hz": truth.cfo_hz.to_numpy(),
        "clock_ppm": truth.clock_ppm.to_numpy(),
        "receiver_image": N210.iq_image,
        **{
            name: np.array([np.mean(list(map(value, radio.chains))) for radio in radios])
            for name, value in CHAIN_VALUES.items()
        },
    }


def scores(table, truth):
    return {name: round(rms_score(table, name, value), 2) for name, value in truth.items()}


def through(**flaws):
    return FLEET.under(receiver=replace(N210, **flaws))


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param([FLEET], id="field"),
        pytest.param([FLEET.under(snr_db=15), Traffic(["6"], 100)], id="weak"),
        pytest.param([FLEET, BLOCK_ACKS], id="block acks"),
        pytest.param([FLEET, Traffic(["mcs1", "mcs4"], 200, short_gi=True, subframes=3)], id="ht"),
        pytest.param([FLEET.under(snr_db=21), Traffic(["mcs5"], 200, subframes=6)], id="lossy"),
        pytest.param([FLEET.under(echo=(600, -10))], id="late echo"),
        pytest.param([through(dc=2j, agc_step_db=6, squelch_share=0.3)], id="rough receiver"),
        pytest.param(
            [replace(FLEET, makes=[replace(ESP32, cfo_hz=0)], spreads=Spreads(cfo_hz=1e3))],
            id="near zero CFO",
        ),
    ],
)
def test_errors_are_neither_too_small_nor_too_large(scene):
    table, truth = heard(*scene)
    found = scores(table, truth)
    assert all(0.55 < score < 1.3 for score in found.values()), found
    assert 0.4 < rms_score(table, "symbol_delay_samples", ESP32.window_samples / 2) < 1.3
    assert (table.frame_chain_mix < 0.2 + 3 * table.frame_chain_mix_error).mean() > 0.97


def test_a_long_frame_counts_for_more_than_a_block_ack():
    (long, _), (short, _) = heard(FLEET), heard(FLEET, BLOCK_ACKS)
    for name, factor in {"frame_cfo_hz": 8, "clock_ppm": 15, "frame_image": 2}.items():
        assert np.median(errors(short, name)) > factor * np.median(errors(long, name))


@pytest.mark.parametrize("traffic", [FIELD_TRAFFIC, BLOCK_ACKS], ids=["long", "short"])
@pytest.mark.parametrize("chains", [2, 3])
def test_several_chains_show_and_the_errors_cover_their_mixture(chains, traffic):
    table, truth = heard(replace(FLEET, makes=[ESP32.with_chains(chains)]), traffic)
    assert (table.frame_chain_mix > 0.4).mean() > 0.95
    assert max(scores(table, truth).values()) < 1.3
    # The image is near the chains' mean wherever the radio stands, and still worth having.
    assert np.median(errors(table, "frame_image")) < FLEET.spreads.iq_image


def test_clipping_costs_the_compression_and_little_else():
    table, truth = heard(through(headroom_db=6))
    assert max(scores(table, truth).values()) < 1.3
    assert rms_of_parts(table.frame_compression - truth["frame_compression"]) > 0.01
    assert np.median(errors(table, "frame_image")) < 0.003


def test_a_duplicate_whose_leak_shows_does_not_pass_for_a_frame_of_20_mhz():
    table, truth = heard(FLEET.under(duplicate_share=1))
    shows = (table.frame_edge_leak > 4 * table.frame_edge_leak_error).to_numpy()
    assert shows.mean() > 0.5
    for name in CHAIN_VALUES:
        assert rms_score(table[shows], name, truth[name][shows]) < 1.3, name
