"""What results are given with, in the terminal, the JSON file and the report alike."""

from collections.abc import Sequence

from rffi.words import counted, some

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
    "`placement` adds the channel's shape and level to what belongs to the radio, so its score "
    "holds only while nothing moves."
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
GAPS_FILLED = (
    "Some frames lack features that others have, as 802.11b frames and older rows do. The "
    "classifier was given the training frames' mean in their place; `gaussian` needs no such help."
)
CORRECTED = (
    "`corrected` means that the receiver's frequency offset was followed through the test frames "
    "and taken off. --no-correction leaves it in."
)
SIMULATED = "This data is simulated. It says nothing certain about real radios."
NOT_THE_PUBLISHED_DATA = (
    "The published figures are for the SMoRFFI dataset: 123 real devices, about 1,000 frames each. "
    "Figures for other data are not comparable with them."
)


def held_out_column(column: str) -> str:
    return (
        f"Holding out `{column}` separates the radio from its position only if the devices stood "
        "elsewhere, as the receiver saw them, for each of its values."
    )


def not_held_out(column: str, noun: str, count: int) -> str:
    return (
        f"The data spans {counted(count, noun)}, and this split trains and tests on the same ones. "
        f"The accuracy on a new {noun} may be far lower: --split {column} measures it."
    )


def copies(frames: int) -> str:
    return (
        f"Kept on their originals' side of the split, as they seem to be rescaled, converted or "
        f"repeated copies: {counted(frames, 'frame')}."
    )


def copies_not_tested(frames: int) -> str:
    return f"Not tested, being training frames or copies of those: {counted(frames, 'frame')}."


def only_trained_on(labels: Sequence[str]) -> str:
    return f"Trained on but not tested, having only one capture: {some(labels)}."


def strangers(labels: Sequence[str]) -> str:
    return f"Counted only as strangers where they are not in the training data: {some(labels)}."


def too_few_test_frames(labels: Sequence[str], frames: int) -> str:
    return (
        f"Not tested, for want of {counted(frames, 'test frame')} in one capture or of two "
        f"devices to train on: {some(labels)}."
    )


def unusable(frames: int, features: str) -> str:
    return f"Left out for `{features}`, being 802.11b or not finite: {counted(frames, 'frame')}."


def uncorrected(cause: str) -> str:
    return f"The receiver could not be corrected for: {cause}."


def stored(features: str) -> str:
    return f"These results are for the `{features}` columns that the files hold."
