"""The options that choose an input and its channels, for every command that receives."""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from gnuradio.rffi.inputs.options import BANDWIDTHS_HZ, InputOptions
from rffi.channels import ChannelName, channel_frequency_hz
from rffi.cli.options import number
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS

MOST_CHANNELS = 32


def add_input_options(
    parser: argparse.ArgumentParser, several_files: bool = False, may_take_turns: bool = False
) -> None:
    """`input_options` reads them from the parsed arguments."""
    _add_source(parser.add_argument_group("source (one of the first three)"), several_files)
    _add_tuning(parser.add_argument_group("tuning"))
    parser.set_defaults(may_take_turns=may_take_turns)


def input_options(parser: argparse.ArgumentParser, given: argparse.Namespace) -> InputOptions:
    """Ends the program, as the parser would, if the options do not go together."""
    if given.format and not given.paths:
        parser.error("--format needs --input")
    if given.paths and given.lo_offset_hz is not None:
        parser.error("--lo-offset needs --uhd or --soapy")
    try:
        channels_hz = [_frequency_hz(channel, given.bandwidth_hz) for channel in given.channels]
    except RffiError as error:
        parser.error(f"argument --channel: {error}")
    frequencies_hz = sorted({*channels_hz, *given.frequencies_hz})
    if len(frequencies_hz) > MOST_CHANNELS:
        parser.error(f"--channel and --frequency take at most {MOST_CHANNELS} channels")
    options = InputOptions(*(getattr(given, field.name) for field in fields(InputOptions)))
    return replace(options, frequencies_hz=frequencies_hz)


def _channel_name(text: str) -> ChannelName:
    return int(text) if text.strip().isdecimal() else text.strip().lower()


def _frequency_hz(channel: ChannelName, bandwidth_hz: float) -> float:
    """A narrow channel may have any number of the 5 GHz band, as 802.11p's 172 to 184 do."""
    if bandwidth_hz < BANDWIDTHS_HZ[0] and isinstance(channel, int) and 32 <= channel <= 184:
        return 5000e6 + 5e6 * channel
    return channel_frequency_hz(channel)


def _add_source(group: argparse._ArgumentGroup, several_files: bool) -> None:
    source = group.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input",
        dest="paths",
        metavar="FILE",
        type=Path,
        nargs="+" if several_files else 1,
        action="extend" if several_files else "store",
        default=[],
        help="raw I/Q samples, SigMF, WAV, .npy, .npz, .mat, .h5, a File Meta Sink's file, a named "
        "pipe, or - for standard input",
    )
    source.add_argument(
        "--uhd",
        metavar="ARGS",
        help="a USRP, such as type=b200, which is assumed if ARGS has neither type nor addr",
    )
    source.add_argument("--soapy", metavar="ARGS", help="a SoapySDR radio, such as driver=hackrf")
    group.add_argument(
        "--format",
        type=str.lower,
        choices=SAMPLE_FORMATS,
        help="of the samples (default: by FILE's metadata or name; cf32 for a pipe)",
    )
    group.add_argument(
        "--sample-rate",
        dest="sample_rate_hz",
        metavar="HZ",
        type=number(float, 1),
        help="(default: by FILE's metadata or name, or what a radio's channels need, else 20e6)",
    )
    group.add_argument(
        "--gain",
        dest="gain_db",
        metavar="DB",
        type=number(float, -100),
        help="receive gain (default: the middle of the radio's range)",
    )
    group.add_argument(
        "--antenna",
        metavar="NAME",
        help="a radio's socket, such as RX2, or the number of a recording's antenna or row, from 0",
    )
    group.add_argument(
        "--receiver",
        metavar="NAME",
        help="a name for the radio that listens (default: its serial number, else unknown)",
    )
    group.add_argument(
        "--duration",
        dest="duration_s",
        metavar="S",
        type=number(float, 1e-6),
        help="end after this many seconds of signal (default: no limit)",
    )


def _add_tuning(group: argparse._ArgumentGroup) -> None:
    wanted = group.add_mutually_exclusive_group()
    wanted.add_argument(
        "--channel",
        dest="channels",
        metavar="N",
        type=_channel_name,
        nargs="+",
        action="extend",
        default=[],
        help="the Wi-Fi channels wanted, such as 6, 36 or, at 6 GHz, 6g37 (default: a recording's "
        "centre, or 6 for a radio)",
    )
    wanted.add_argument(
        "--frequency",
        dest="frequencies_hz",
        metavar="HZ",
        type=number(float, 1e6),
        nargs="+",
        action="extend",
        default=[],
        help="the same by their centres, such as 2437e6",
    )
    group.add_argument(
        "--center-frequency",
        dest="center_frequency_hz",
        metavar="HZ",
        type=number(float, 1e6),
        help="what the input is tuned to (default: by FILE's metadata or name, else the channel)",
    )
    group.add_argument(
        "--bandwidth",
        dest="bandwidth_hz",
        metavar="HZ",
        type=_bandwidth_hz,
        default=BANDWIDTHS_HZ[0],
        help="of each channel: 20e6 (the default), or 10e6 or 5e6 as in 802.11p",
    )
    group.add_argument("--swap-iq", action="store_true", help="the samples have Q before I")
    group.add_argument(
        "--lo-offset",
        dest="lo_offset_hz",
        metavar="HZ",
        type=number(float, -100e6),
        help="of a radio (default: just outside the channels where it allows that, else 0)",
    )


def _bandwidth_hz(text: str) -> float:
    if (value := number(float, 1)(text)) not in BANDWIDTHS_HZ:
        raise argparse.ArgumentTypeError(f"{text} is not 20e6, 10e6 or 5e6")
    return value
