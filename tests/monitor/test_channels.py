"""Several channels: their names, and the share of the time in which each is heard."""

import numpy as np

from captures import A, B, scene, write_sigmf


def test_a_retuned_recording_gives_each_channel_its_name_and_its_share(monitor):
    first, second = (scene([address])[0] for address in (A, B))
    tunings = [{"frequency": 2412e6}, {"frequency": 5955e6, "sample_start": len(first)}]
    write_sigmf("air", np.concatenate([first, second, second, second]), captures=tunings)
    for wanted in ([], ["--channel", 1, "6g1"]):
        result = monitor("--input", "air.sigmf-meta", *wanted)
        assert {line["mac_address"]: line["channel"] for line in result.lines} == {A: 1, B: "6g1"}
        assert "listened 25% on channel 1, 75% on channel 6g1" in result.log
