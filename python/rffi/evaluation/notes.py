"""What results are given with, in the terminal, the JSON file and the report alike."""

from collections.abc import Sequence

_POSITION = (
    "so this data cannot separate the radio from its position: "
    "the radio channel alone may be what tells the devices apart. To collect data that can, move "
    "every device and run rffi_capture again, into the same folder or into one for --test. Whole "
    "captures are then held out."
)
ONE_CAPTURE = f"Each device has only one capture, {_POSITION}"
MOSTLY_ONE_CAPTURE = f"Half or more of the devices have only one capture to speak of, {_POSITION}"
HELD_OUT_CAPTURES = (
    "Held-out captures separate the radio from its position only if the devices moved between them."
)
SHARED_CAPTURES = (
    "Training and test frames come from the same captures, so a device's position helps to "
    "identify it. --split capture holds out whole captures."
)
PLACEMENT = (
    "`hardware` uses only what belongs to the radio. `placement` adds the channel's shape and "
    "level, so its score holds only while nothing moves."
)
HARDWARE_BESIDE_PUBLISHED = (
    "The published features carry the radio channel and `hardware` gives it up, so `hardware` may "
    "score below them, and below the paper, on data in which nothing moved."
)
KALMAN = (
    "The published Kalman procedure filters each device's frames under their true label before "
    "the split, so labels and test frames leak into its result. The causal filter is fitted on "
    "training frames alone and runs forwards over the test frames of one claimed address, starting "
    "afresh. It does not leak, but each decision draws on that address's earlier frames too."
)
STORED_KALMAN = (
    "The stored features were Kalman-filtered before this split, so training and test frames are "
    "mixed and the accuracy is too high. Evaluate unfiltered features with --kalman causal."
)
SIMULATED = "This data is simulated. It says nothing certain about real radios."
NOT_THE_PUBLISHED_DATA = (
    "The published figures are for the SMoRFFI dataset: 123 real devices, about 1,000 frames each. "
    "Figures for other data are not comparable with them."
)

_ADDRESSES_SHOWN = 5


def only_trained_on(addresses: Sequence[str]) -> str:
    return f"Trained on but not tested, having only one capture: {_some(addresses)}."


def strangers(addresses: Sequence[str]) -> str:
    return f"Not in the training data, so counted only as strangers: {_some(addresses)}."


def too_few_test_frames(addresses: Sequence[str], frames: int) -> str:
    return f"Not tested, having no {frames} test frames in one capture: {_some(addresses)}."


def stored(features: str) -> str:
    return f"These results are for the `{features}` columns that the files hold."


def _some(addresses: Sequence[str]) -> str:
    more = len(addresses) - _ADDRESSES_SHOWN
    return ", ".join(addresses[:_ADDRESSES_SHOWN]) + f" and {more} more" * (more > 0)
