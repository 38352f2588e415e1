import json
import sys

import numpy as np
import pandas as pd
import pmt
import pytest

from captures import capture
from fleets import dataset_of
from gnuradio import blocks, gr, rffi
from rffi.dataset.loading import load_dataset
from rffi.errors import RffiError
from rffi.identification import judge
from rffi.models.offline import joined
from rffi.monitoring.replay import replay
from rffi.monitoring.watch import Watch
from rffi.simulate import Campaign, write_recording


def stream(fleet, senders, claims):
    """One frame after the move from each sender in turn, under the claimed device's address."""
    senders = np.asarray(senders)
    preambles = np.empty((len(senders), 288), np.complex64)
    for device in set(senders.tolist()):
        preambles[senders == device] = fleet.preambles(device, sum(senders == device), place=1)
    return dataset_of(preambles, [fleet.address(device) for device in claims])


def identify(model, frames, frames_per_decision=1, batch=1000):
    identifier, results = Watch(model, frames_per_decision), []
    columns = {name: values.to_numpy() for name, values in frames.table.items()}
    columns["preamble"] = frames.preambles
    for start in range(0, len(frames), batch):
        rows = {name: values[start : start + batch] for name, values in columns.items()}
        results.append(identifier.take(rows))
    verdicts = pd.DataFrame(joined([found.verdicts for found in results]))
    return verdicts, [alert for found in results for alert in found.alerts]


@pytest.mark.parametrize("snr_db", [3, 12, 27, 45])
def test_owners_and_unenrolled_addresses_raise_no_alert(model, fleet, snr_db):
    devices = list(range(16)) * 300
    frames = stream(fleet.under(snr_db=snr_db), devices, devices)
    assert identify(model, frames)[1] == []


@pytest.mark.parametrize("owner_frames", [0, 1, 7])
@pytest.mark.parametrize(("impostor", "verdict"), [(4, "mismatch"), (14, "unknown")])
def test_an_impostor_raises_one_alert(model, fleet, impostor, verdict, owner_frames):
    senders = ([2] * owner_frames + [impostor]) * 30
    (alert,) = identify(model, stream(fleet, senders, [2] * len(senders)), 4)[1]
    assert (alert.mac_address, alert.verdict) == (fleet.address(2), verdict)
    assert alert.best_match == fleet.address(impostor) or verdict == "unknown"
    assert 5 <= alert.foreign_frames <= 8
    assert ("owner transmits too" in str(alert)) == (owner_frames > 0)


def test_alerts_and_notices_name_a_device_that_has_no_address(model, fleet):
    frames = stream(fleet, [14] * 40 + [3] * 40, [2] * 40 + [3] * 40)
    frames.table["mac_address"], frames.preambles[40:] = "", np.nan
    judgement = replay(model, frames)
    assert f"the label {fleet.address(2)} is being used" in str(judgement.alerts[0])
    assert f"the frames of {fleet.address(3)} cannot" in str(judgement.notices[-1])


def test_an_alert_is_repeated_each_minute(model, fleet):
    frames = stream(fleet, [4] * 150, [2] * 150)
    frames.table["time_s"] *= 1000
    assert [alert.time_s for alert in identify(model, frames)[1]] == pytest.approx(
        [4, 64, 124], abs=2
    )


def test_rare_spoilt_frames_raise_no_alert(model, fleet):
    senders = ([2] * 49 + [9]) * 40
    assert identify(model, stream(fleet, senders, [2] * len(senders)))[1] == []


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_batches_change_nothing_and_the_verdicts_are_those_of_predict(model, fleet, batch):
    frames = stream(fleet, [0, 1, 5, 13, 0] * 12, [0, 1, 1, 13, 0] * 12)
    frames.preambles[6] = np.nan
    verdicts, alerts = identify(model, frames, 3, batch)
    expected = model.predict(frames, 3)[verdicts.columns].astype({"sample_index": int})
    pd.testing.assert_frame_equal(
        *(table.sort_values("time_s", ignore_index=True) for table in (verdicts, expected))
    )
    assert list(map(str, alerts)) == list(map(str, replay(model, frames).alerts)) != []


def test_addresses_that_never_fill_a_decision_are_forgotten(model, fleet, monkeypatch):
    monkeypatch.setattr(judge, "MAX_WAITING_FRAMES", 4)
    devices = [*range(10), 0, 9]
    verdicts, _ = identify(model, stream(fleet, devices, devices), 2, batch=5)
    assert list(verdicts["mac_address"]) == [fleet.address(9)]


@pytest.fixture
def recording(fleet, tmp_path):
    campaign = Campaign(fleet, 24, place=1, take=1, devices=[0, 2], impostors={4: 2})
    write_recording(tmp_path / "air.cf32", campaign)
    return tmp_path / "air.cf32"


def test_the_block_sends_messages(model_path, recording, fleet):
    graph, verdicts, alerts = gr.top_block(), blocks.message_debug(), blocks.message_debug()
    identifier = rffi.identifier(model_path, 4)
    source = blocks.file_source(gr.sizeof_gr_complex, str(recording))
    graph.connect(source, rffi.receiver(), identifier)
    graph.msg_connect(identifier, "verdicts", verdicts, "store")
    graph.msg_connect(identifier, "alerts", alerts, "store")
    graph.run()
    identifier.raise_error()

    sent = pd.DataFrame(
        pmt.to_python(verdicts.get_message(i)) for i in range(verdicts.num_messages())
    )
    assert len(sent) == 18
    assert list(sent["verdict"][sent["mac_address"] == fleet.address(0)]) == ["match"] * 6
    assert identifier.counters()["match"] == sum(sent["verdict"] == "match")
    assert alerts.num_messages() == identifier.counters()["alerts"] == 1
    assert pmt.to_python(alerts.get_message(0))["best_match"] == fleet.address(4)


@pytest.mark.parametrize("count", [3, 1500])
def test_a_plain_source_feeds_whole_batches_and_loses_no_frame(model_path, fleet, tmp_path, count):
    class Counting(rffi.identifier):
        batches = 0

        def take_batch(self, rows):
            self.batches += 1
            super().take_batch(rows)

    frames = np.zeros(count, rffi.frame_dtype)
    frames["preamble"], frames["selected"] = fleet.preambles(0, count), True
    frames.tofile(tmp_path / "frames")
    graph, identifier, verdicts = gr.top_block(), Counting(model_path), blocks.message_debug()
    graph.connect(blocks.file_source(frames.itemsize, str(tmp_path / "frames")), identifier)
    graph.msg_connect(identifier, "verdicts", verdicts, "store")
    graph.run()
    assert verdicts.num_messages() == count
    assert identifier.batches < 20


def test_a_flood_makes_no_more_symbols_and_hides_no_enrolled_address(
    model_path, model, fleet, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys.modules[rffi.identifier.__module__], "MOST_SYMBOLS", 30)
    frames = np.zeros(100, rffi.frame_dtype)
    frames["preamble"], frames["selected"] = fleet.preambles(0, 100), True
    frames["transmitter_address"] = [*range(1, 100), int(fleet.address(0).replace(":", ""), 16)]
    frames["has_transmitter"] = True
    frames.tofile(tmp_path / "frames")
    graph, identifier, verdicts = (
        gr.top_block(),
        rffi.identifier(model_path),
        blocks.message_debug(),
    )
    graph.connect(blocks.file_source(frames.itemsize, str(tmp_path / "frames")), identifier)
    graph.msg_connect(identifier, "verdicts", verdicts, "store")
    graph.run()
    sent = pd.DataFrame(pmt.to_python(verdicts.get_message(i)) for i in range(100))
    assert 2 < sent["mac_address"].nunique() < 30
    assert list(sent.iloc[-1][["mac_address", "verdict"]]) == [fleet.address(0), "match"]


def test_rffi_capture_alerts_in_words_and_in_json(model_path, recording, fleet, tmp_path, capfd):
    capture(f"--input {recording} --output {tmp_path / 'out'} --model {model_path}")
    printed = capfd.readouterr()
    (line,) = (tmp_path / "out" / "alerts.jsonl").read_text().splitlines()
    assert line in printed.out.splitlines()
    assert json.loads(line)["mac_address"] == fleet.address(2)
    assert f"ALERT: {fleet.address(2)} is being used by the radio enrolled as" in printed.err
    assert len(pd.read_csv(tmp_path / "out" / "verdicts.csv")) == 72
    rows = load_dataset(tmp_path / "out").table
    is_foreign = (rows["flaws"] == "foreign").groupby(rows["label"]).sum()
    assert is_foreign[fleet.address(0)] == 0
    assert is_foreign[fleet.address(2)] in (23, 24)  # of the impostor's 24, and the owner's 24


def test_the_block_refuses_bad_arguments_at_once(model_path, recording):
    with pytest.raises(RffiError, match="not a model"):
        rffi.identifier(recording)
    with pytest.raises(RffiError, match="1 to 50,000 frames"):
        rffi.identifier(model_path, 0)
