"""What a capture says when it ends: what became of the bursts, and why it recorded nothing."""

import textwrap
from collections.abc import Iterator, Sequence

from gnuradio.rffi.rffi_python import FRAME_OUTCOMES

from gnuradio.rffi.capture.identifying import verdict_line
from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.outputs import Outputs
from gnuradio.rffi.capture.result import Result, Totals
from gnuradio.rffi.frame_labels import BY_ADDRESS
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.tally import MOST_ADDRESSES_NAMED
from rffi.dataset.folder import Device
from rffi.words import counted, printable

MOST_DEVICES_LISTED = 20

_REFUSALS = {
    "multi_stream": "with several streams",
    "multi_user": "shared by several users",
    "wide": "wider than the input's band or than 80 MHz",
    "no_data": "without data",
    "unsupported": "in a rare variant",
}
_MEANINGS = {
    "decoded": "good FCS",
    "bad_fcs": "headers read, payload corrupt",
    "bad_signal": "SIGNAL field corrupt",
    "bad_ht_signal": "a later format's signal field corrupt",
    "interrupted": "another burst began inside it",
    "truncated": "the input ends inside it",
    "overflow": "the radio dropped samples inside it",
    "other_channel": "802.11b from a neighbouring channel",
    "ht_greenfield": "802.11n greenfield, not decoded",
    **{
        f"{name}_{reason}": f"802.11{letters} {words}, not decoded"
        for name, letters in {"ht": "n", "vht": "ac", "he": "ax", "eht": "be"}.items()
        for reason, words in _REFUSALS.items()
    },
}
_POOR_SIGNAL = "The signal is too weak, clipped or echoing for its rate: check gain and distance."
_ADVICE = {
    "bad_fcs": _POOR_SIGNAL,
    "bad_signal": _POOR_SIGNAL,
    "bad_ht_signal": _POOR_SIGNAL,
    "interrupted": "Transmitters are colliding: try a quieter channel.",
    "truncated": "The recording is too short, or was cut.",
    "overflow": "The computer did not keep up with the radio.",
    "other_channel": "Check the channel.",
}
_CHANGE_FORMAT = "Set the transmitter to one stream, and record the whole width of its channel."
_FLAW_ADVICE = {
    "cut_start": "the input lacks the frame's start: record without a squelch",
    "clipped": "the receiver reached its limit: lower the gain by 6 dB or more, or move away",
    "gain_step": "the gain changed inside the frame: turn AGC off",
    "overlapped": "another signal lies over the preamble: try a quieter channel",
    "not_finite": "some samples are NaN or infinite",
    "mirrored": "I and Q are swapped: add or drop --swap-iq, and use another folder",
    "foreign": "the model takes it for another radio than its address claims",
}


def input_line(source: Input, result: Result) -> str:
    line = f"Input: {result.duration_s:,.6g} s ({result.counters['samples']:,} samples at "
    line += f"{source.bandwidth_hz / 1e6:g} MS/s"
    if source.settings["resampled_to_hz"]:
        line += f", resampled from {source.rate_hz / 1e6:g} MS/s"
    frequencies = ", ".join(f"{hz / 1e6:.7g}" for hz in source.frequencies_hz if hz)
    return f"{line}), at {frequencies} MHz" if frequencies else f"{line})"


def summary_lines(totals: Totals, outputs: Outputs, targets: Sequence[Device]) -> Iterator[str]:
    counters = totals.counters
    yield f"Bursts: {sum(counters[outcome] for outcome in FRAME_OUTCOMES):,}"
    for outcome in FRAME_OUTCOMES:
        if counters[outcome] or outcome == "decoded":
            yield _count_line(counters[outcome], outcome, _MEANINGS[outcome])
    if others := counters["non_ofdm_bursts"]:
        yield f"Other signals, with no Wi-Fi preamble that could be read: {others:,}"
    yield from _row_lines(outputs, targets)
    if bursts := outputs.bursts:
        yield f"Whole frames: {bursts.frames:,}, in {bursts.path}. They hold the payloads."
    if totals.has_own_labels:
        yield f"SigMF labels named the devices. To go by address, give --label '{BY_ADDRESS}'."
    if totals.verdicts:
        yield verdict_line(totals.verdicts)


def advice(result: Result, options: CaptureOptions) -> Iterator[str]:
    """Paragraphs on what one input lost."""
    counters, paragraphs = result.counters, [f"Not read: {part}." for part in result.unread]
    if counters["overflows"]:
        lost_s = counters["dropped_samples"] / options.input.bandwidth_hz
        paragraphs.append(
            f"Overflows: {counters['overflows']:,}, in which the radio dropped {lost_s:,.3g} s. "
            "Use a USB 3 port of its own, a faster disk, and a computer with nothing else to do."
        )
    if not result.rows["added"] and not result.outputs_failed:
        cause = result.diagnosis or _stage_of_loss(result, options)
        paragraphs.append(f"Nothing was recorded. {cause}")
    elif result.diagnosis:
        paragraphs.append(f"Frames were missed. {result.diagnosis}")
    for text in paragraphs:
        yield textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def meaning_of(outcome: str) -> str:
    return _MEANINGS[outcome]


def _count_line(count: int, word: str, meaning: str) -> str:
    return f"  {count:>9,}  {word:<16} {meaning}".rstrip()


def _row_lines(outputs: Outputs, targets: Sequence[Device]) -> Iterator[str]:
    folder = outputs.open_folder()
    grown = sorted((d for d in folder.devices.values() if d.added), key=lambda d: d.number)
    added = folder.row_counts["added"]
    yield f"Rows added: {added:,}, for {counted(len(grown), 'device')}, in {folder.path}"
    yield from _device_lines(grown, "{0.added:,} added, {0.all_rows:,} in all")
    if folder.flawed_rows:
        yield "Flawed rows among them, which are kept but neither train nor test:"
    for flaw, count in folder.flawed_rows.most_common():
        yield _count_line(count, flaw, _FLAW_ADVICE.get(flaw, ""))
    if stored := folder.row_counts["already_stored"]:
        yield f"Already in the folder, and not added again: {stored:,}"
    if short := outputs.fell_short(targets):
        yield f"Fell short: {len(short):,} of {counted(len(targets), 'device')}"
        yield from _device_lines(short, f"{{0.rows:,}} of {folder.count or 'any'} rows")


def _device_lines(devices: Sequence[Device], state: str) -> Iterator[str]:
    for device in devices[:MOST_DEVICES_LISTED]:
        words = f"{device.label}  {state.format(device)}  {device.name}".rstrip()
        yield f"  {device.number:>9}  {printable(words)}"
    if len(devices) > MOST_DEVICES_LISTED:
        yield f"  and {len(devices) - MOST_DEVICES_LISTED:,} more"


def _stage_of_loss(result: Result, options: CaptureOptions) -> str:
    """The last stage that any frame reached."""
    tally, counters = result.tally, result.counters
    if result.rows["already_stored"]:
        return "The folder holds these frames already."
    if tally.selected or result.rows["unwanted"]:
        return f"Every device heard has its {options.count or 0:,} rows already."
    if tally.with_transmitter:
        heard = ", ".join(list(tally.first_addresses)[:MOST_ADDRESSES_NAMED])
        return f"Lost at the address filter: no frame came from a listed device. Heard: {heard}."
    worst = max(FRAME_OUTCOMES, key=counters.__getitem__)
    if counters[worst] and worst == "decoded":
        return "Lost at labelling: the decoded frames name no transmitter, like ACK and CTS."
    if counters[worst]:
        mend = _ADVICE.get(worst, _CHANGE_FORMAT)
        if counters["bad_fcs"] and not counters["decoded"] and not options.keep_bad_fcs:
            mend += " If the frames carry no MAC header, give --keep-bad-fcs and --label."
        return f"Lost at decoding: most bursts were {worst} ({_MEANINGS[worst]}). {mend}"
    settings = "--channel, --bandwidth and " + (
        "the recording's --format, --sample-rate, --center-frequency and --swap-iq."
        if options.input.paths
        else "the radio's --antenna and --gain."
    )
    if counters["short_training_fields"]:
        return (
            "Lost at synchronisation: short training fields were seen, but no long one followed. "
            f"Check {settings}"
        )
    if counters["samples"]:
        return f"Lost at detection: no 802.11 preamble was found. Check {settings}"
    return "No samples were read."
