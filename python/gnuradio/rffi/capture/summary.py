"""What a capture says when it ends: what became of the bursts, and why it recorded nothing."""

import textwrap
from collections.abc import Iterator, Sequence

from gnuradio.rffi.rffi_python import FRAME_OUTCOMES

from gnuradio.rffi.feature_sink import feature_sink
from gnuradio.rffi.inputs.base import Input
from gnuradio.rffi.tally import MOST_ADDRESSES_NAMED
from rffi.dataset.folder import Device
from rffi.words import counted

MOST_DEVICES_LISTED = 20

_MEANINGS = {
    "decoded": "good FCS",
    "bad_fcs": "headers read, payload corrupt",
    "bad_signal": "SIGNAL field corrupt",
    "bad_ht_signal": "HT-SIG field corrupt",
    "interrupted": "another burst began inside it",
    "truncated": "the input ends inside it",
    "overflow": "the radio dropped samples inside it",
    "ht_multi_stream": "802.11n with several streams, not decoded",
    "ht_40_mhz": "802.11n at 40 MHz, not decoded",
    "ht_stbc": "802.11n with STBC, not decoded",
    "ht_ldpc": "802.11n with LDPC, not decoded",
    "ht_greenfield": "802.11n greenfield, not decoded",
    "vht": "802.11ac (VHT), not decoded",
    "he": "802.11ax (HE), not decoded",
}
_POOR_SIGNAL = "The signal is too weak, clipped or echoing for its rate: check gain and distance."
_ADVICE = {
    "bad_fcs": _POOR_SIGNAL,
    "bad_signal": _POOR_SIGNAL,
    "bad_ht_signal": _POOR_SIGNAL,
    "interrupted": "Transmitters are colliding: try a quieter channel.",
    "truncated": "The recording is too short, or was cut.",
    "overflow": "The computer did not keep up with the radio.",
}
_CHANGE_FORMAT = "Set the transmitter to 802.11a/g, or to 802.11n with one stream, 20 MHz and BCC."


def summary_lines(
    sink: feature_sink,
    counters: dict[str, int],
    source: Input,
    targets: Sequence[Device],
) -> Iterator[str]:
    samples = counters["samples"]
    resampled = f", resampled from {source.rate_hz / 1e6:g} MS/s"
    yield (
        f"Input: {samples / source.bandwidth_hz:,.6g} s ({samples:,} samples at "
        f"{source.bandwidth_hz / 1e6:g} MS/s"
        f"{resampled if source.settings['resampled_to_hz'] else ''})"
    )
    yield f"Bursts: {sum(counters[outcome] for outcome in FRAME_OUTCOMES):,}"
    for outcome in FRAME_OUTCOMES:
        if counters[outcome] or outcome == "decoded":
            yield f"  {counters[outcome]:>9,}  {outcome:<16} {_MEANINGS[outcome]}"
    if others := counters["non_ofdm_bursts"]:
        yield f"Bursts with no OFDM preamble (802.11b, Bluetooth): {others:,}"
    yield from _row_lines(sink, targets)
    for paragraph in _warnings(sink, counters, source):
        yield textwrap.fill(paragraph, 100, break_on_hyphens=False, break_long_words=False)


def _row_lines(sink: feature_sink, targets: Sequence[Device]) -> Iterator[str]:
    folder = sink.folder
    grown = [device for device in folder.devices.values() if device.added]
    added = folder.row_counts["added"]
    yield f"Rows added: {added:,}, for {counted(len(grown), 'device')}, in {folder.path}"
    for device in sorted(grown, key=lambda device: device.number)[:MOST_DEVICES_LISTED]:
        yield _device_line(device, f"{device.added:,} added, {device.rows:,} in all")
    if len(grown) > MOST_DEVICES_LISTED:
        yield f"  and {len(grown) - MOST_DEVICES_LISTED:,} more"
    if stored := folder.row_counts["already_stored"]:
        yield f"Already in the folder, and not added again: {stored:,}"
    if short := fell_short(targets, folder.count):
        yield f"Fell short: {len(short):,} of {counted(len(targets), 'device')}"
        for device in short:
            yield _device_line(device, f"{device.rows:,} of {folder.count or 'any':} rows")


def fell_short(targets: Sequence[Device], count: int) -> list[Device]:
    return [device for device in targets if device.rows < max(count, 1)]


def _device_line(device: Device, state: str) -> str:
    return f"  {device.number:>9}  {device.label}  {state}  {device.name}".rstrip()


def _warnings(sink: feature_sink, counters: dict[str, int], source: Input) -> Iterator[str]:
    if counters["overflows"]:
        lost_s = counters["dropped_samples"] / source.bandwidth_hz
        yield (
            f"Overflows: {counters['overflows']:,}, in which the radio dropped {lost_s:,.3g} s. "
            "Use a USB 3 port of its own, a faster disk, and a computer with nothing else to do."
        )
    if clipped := sink.tally.clipped_frames():
        now = (
            f" from {source.settings['gain_db']:g} dB"
            if source.settings["gain_db"] is not None
            else ""
        )
        yield (
            f"Clipping: {clipped:,} of {sink.tally.frames:,} frames reach full scale, which "
            f"distorts their fingerprints. Lower the gain{now} by 6 dB or more, or move away."
        )
    if not sink.folder.row_counts["added"] and not sink.error:
        cause = None if counters["decoded"] else source.diagnose()
        yield f"Nothing was recorded. {cause or _stage_of_loss(sink, counters)}"


def _stage_of_loss(sink: feature_sink, counters: dict[str, int]) -> str:
    """The last stage that any frame reached."""
    tally = sink.tally
    if sink.folder.row_counts["already_stored"]:
        return "The folder holds these frames already."
    if tally.selected:
        return f"Every device heard has its {sink.folder.count:,} rows already."
    if tally.with_transmitter:
        heard = ", ".join(list(tally.first_addresses)[:MOST_ADDRESSES_NAMED])
        return f"Lost at the address filter: no frame came from a listed device. Heard: {heard}."
    dsss = (
        " There were bursts with no OFDM preamble, most likely 802.11b, which has no such "
        "fingerprint: set the transmitter to 802.11g rates."
    ) * bool(counters["non_ofdm_bursts"])
    worst = max(FRAME_OUTCOMES, key=counters.__getitem__)
    if counters[worst] and worst == "decoded":
        return f"Lost at labelling: the decoded frames name no transmitter, like ACK and CTS.{dsss}"
    if counters[worst]:
        advice = _ADVICE.get(worst, _CHANGE_FORMAT)
        return f"Lost at decoding: most bursts were {worst} ({_MEANINGS[worst]}). {advice}{dsss}"
    if counters["short_training_fields"]:
        return (
            "Lost at synchronisation: short training fields were seen, but no long one followed. "
            f"Check the sample rate and the frequency, and that I and Q are not swapped.{dsss}"
        )
    if counters["samples"]:
        return (
            f"Lost at detection: no 802.11 OFDM preamble was found.{dsss} "
            "Check the channel, antenna and gain, or a recording's --format and --sample-rate."
        )
    return "No samples were read."
