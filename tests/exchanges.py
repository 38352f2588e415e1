"""Exchanges of frames, and how the receiver labels them: for the tests and the benchmark."""

import numpy as np
import pandas as pd

import air
from gnuradio import rffi
from gnuradio.rffi.frame_rows import EXCHANGE
from rffi.address import format_address
from rffi.simulate.busy_air import TWO_STREAMS
from rffi.simulate.mac import control_frame, data_frame

SAME_START_SAMPLES = 40
SIFS, DIFS = 320, 680


def data(sender, receiver):
    return data_frame(sender, 60, np.random.default_rng(0), receiver=receiver)


def ack(receiver):
    return control_frame("ack", receiver)


def scene(*parts, mode=12, gap_samples=SIFS):
    """Frames and builders of bursts, `gap_samples` apart unless a number stands between them."""
    rng, pieces, gap = np.random.default_rng(1), [], 500
    for part in parts:
        if isinstance(part, int):
            gap = part
            continue
        burst = part(rng) if callable(part) else air.modulate(part, mode, rng)
        pieces += [np.zeros(gap), burst]
        gap = gap_samples
    return air.noisy(rng, np.concatenate([*pieces, np.zeros(100)]), 30)


def attributed(frames):
    """For each item, the sender that its exchange gives it, or None."""
    return [
        format_address(frame["transmitter_address"]) if frame["clue"] == EXCHANGE else None
        for frame in frames
    ]


def score(busy_air):
    """Counts of bursts. Of several of a kind that begin together, the receiver's is the loudest."""
    samples, truth = busy_air.whole()
    frames = air.receive(samples).frames
    truth["label"], truth["outcome"], stray_labels = None, None, 0
    starts, snr_db = truth["sample_index"].to_numpy(), truth["snr_db"].to_numpy()
    is_two_streams = (truth["rate"] == TWO_STREAMS).to_numpy()
    for frame, label in zip(frames, attributed(frames), strict=True):
        outcome = rffi.FRAME_OUTCOMES[frame["outcome"]]
        is_alike = is_two_streams == (frame["mpdu_bytes"] == 0)
        near = np.flatnonzero(
            is_alike & (abs(starts - frame["sample_index"]) <= SAME_START_SAMPLES)
        )
        if len(near):
            truth.loc[near[snr_db[near].argmax()], ["label", "outcome"]] = label, outcome
        else:
            stray_labels += label is not None

    is_right, is_decoded = truth["label"] == truth["mac_address"], truth["outcome"] == "decoded"
    question = truth["follows"].fillna(-1).to_numpy(int)
    is_answer = truth["frame_type"].isin(["ack", "cts"]) & (question >= 0)
    was_asked = is_answer & is_decoded.to_numpy()[question]
    has_two_streams = is_two_streams & truth["outcome"].notna()
    ends = starts + truth["sample_count"].to_numpy()
    collides = (starts < np.maximum.accumulate(np.r_[0, ends[:-1]])) | (
        ends > np.r_[starts[1:], np.inf]
    )
    kinds = {
        "bursts": np.ones(len(truth), bool),
        "bursts that overlap another": collides,
        "answers to a decoded question": was_asked,
        "those answers, decoded": was_asked & is_decoded,
        "those answers, attributed": was_asked & is_right,
        "two-stream bursts found": has_two_streams,
        "two-stream bursts attributed": has_two_streams & is_right,
        "labels": truth["label"].notna(),
        "wrong labels": truth["label"].notna() & ~is_right,
    }
    counts = pd.Series({name: int(np.sum(mask)) for name, mask in kinds.items()})
    counts[["labels", "wrong labels"]] += stray_labels
    return counts
