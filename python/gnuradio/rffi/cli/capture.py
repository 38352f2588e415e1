"""rffi_capture: from a radio or a recording to a dataset."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from gnuradio.rffi.cli import load_blocks
from rffi.address import parse_address
from rffi.cli import plain_errors
from rffi.cli.options import add_frames, command_parser, number
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS

_EXAMPLES = """examples:
  rffi_capture --input air.cs16 --output data --frame-log frames.csv
  rffi_capture --uhd type=b200 --channel 6 --gain 40 --output data --devices lab.csv --count 1000
  rffi_capture --soapy driver=hackrf --channel 11 --output watch --model lab.model
"""


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if conflict := _conflict(arguments):
        parser.error(conflict)
    with plain_errors("rffi_capture"):
        load_blocks()
        from gnuradio.rffi.capture.options import CaptureOptions
        from gnuradio.rffi.capture.run import run_capture

        run_capture(CaptureOptions(**vars(arguments)))


def _conflict(given: argparse.Namespace) -> str | None:
    if given.each_device and not (given.count and (given.roster_path or given.addresses)):
        return "--each-device needs --count, and --devices or --mac"
    if given.input is None and (given.format or given.annotate):
        return "--format and --annotate need --input"
    if given.uhd is None and given.lo_offset_hz is not None:
        return "--lo-offset needs --uhd"
    if given.input is not None and given.antenna:
        return "--antenna needs --uhd or --soapy"
    if given.frames_per_decision != 1 and not given.model:
        return "--frames needs --model"
    return None


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "rffi_capture",
        usage="%(prog)s (--input FILE | --uhd ARGS | --soapy ARGS) --output DIR [options]",
        description="Receive 802.11a/g/n frames and keep each one's preamble and features, in one\n"
        "CSV file for each transmitter. Nothing is overwritten, and a rerun resumes.",
        examples=_EXAMPLES,
    )
    _add_source_options(parser.add_argument_group("source (one of the first three)"))
    _add_selection_options(parser.add_argument_group("which frames, and for how long"))
    _add_output_options(parser.add_argument_group("output"))
    return parser


def _add_source_options(group: argparse._ArgumentGroup) -> None:
    source = group.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input",
        metavar="FILE",
        type=Path,
        help="raw I/Q samples, SigMF, two-channel WAV, a named pipe, or - for standard input",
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
        help="of raw samples (default: by FILE's extension; cf32 for standard input)",
    )
    group.add_argument(
        "--sample-rate",
        dest="sample_rate_hz",
        metavar="HZ",
        type=number(float, 1),
        help="higher rates are resampled (default: what SigMF or WAV says, else 20e6)",
    )
    tuning = group.add_mutually_exclusive_group()
    tuning.add_argument(
        "--channel",
        dest="frequency_hz",
        metavar="N",
        type=_channel_frequency_hz,
        help="Wi-Fi channel: 1 to 14, or 32 to 177 (default for radios: 6)",
    )
    tuning.add_argument(
        "--frequency",
        dest="frequency_hz",
        metavar="HZ",
        type=number(float, 1e6),
        help="centre frequency, such as 2437e6",
    )
    group.add_argument(
        "--gain",
        dest="gain_db",
        metavar="DB",
        type=number(float, -100),
        help="receive gain (default: the middle of the radio's range)",
    )
    group.add_argument("--antenna", metavar="NAME", help="such as RX2 (default: the driver's)")
    group.add_argument(
        "--lo-offset",
        dest="lo_offset_hz",
        metavar="HZ",
        type=number(float, -100e6),
        help="of a USRP (default: 10.5e6 where its master clock allows, else 0)",
    )


def _add_selection_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--mac",
        dest="addresses",
        metavar="ADDRESS",
        nargs="+",
        action="extend",
        default=[],
        type=_address,
        help="keep only these transmitters (default: all)",
    )
    group.add_argument(
        "--devices",
        dest="roster_path",
        metavar="ROSTER.csv",
        type=Path,
        help="keep only the transmitters in this list, which may name and number them",
    )
    group.add_argument(
        "--count",
        metavar="N",
        type=number(int, 1),
        help="rows for each device, those on disk included; the run ends when all listed devices "
        "have them (default: no limit)",
    )
    group.add_argument(
        "--duration",
        dest="duration_s",
        metavar="S",
        type=number(float, 1e-6),
        help="end after this many seconds of signal (default: no limit)",
    )
    group.add_argument(
        "--each-device",
        metavar="CMD",
        help="run this shell command for each listed device in turn, until it has its --count; "
        "CMD finds $RFFI_ADDRESS, $RFFI_NAME and $RFFI_DEVICE_NUMBER set",
    )
    group.add_argument(
        "--device-timeout",
        dest="device_timeout_s",
        metavar="S",
        type=number(float, 1e-6),
        default=120.0,
        help="longest turn under --each-device (default: %(default)g)",
    )


def _add_output_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--output", metavar="DIR", type=Path, required=True, help="the dataset folder"
    )
    group.add_argument(
        "--frame-log", metavar="FILE.csv", type=Path, help="list every frame, decoded or not"
    )
    group.add_argument(
        "--pcap",
        metavar="FILE",
        type=Path,
        help="whole frames for Wireshark, payloads included, to a file or a named pipe",
    )
    group.add_argument(
        "--annotate",
        action="store_true",
        help="add the bursts to the input's SigMF metadata, which is made if there is none",
    )
    group.add_argument(
        "--model",
        metavar="MODEL",
        type=Path,
        help="check each transmitter against a model from `rffi_classify train`, and alert",
    )
    add_frames(group, "frames_per_decision")


def _address(text: str) -> str:
    try:
        return parse_address(text)
    except RffiError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _channel_frequency_hz(text: str) -> float:
    """IEEE 802.11-2020, 15.4.4.3 and 17.3.8.4.2."""
    channel = int(text) if text.isdecimal() else 0
    if 1 <= channel <= 14:
        return 2484e6 if channel == 14 else 2407e6 + 5e6 * channel
    if 32 <= channel <= 177:
        return 5000e6 + 5e6 * channel
    raise argparse.ArgumentTypeError(f"{text} is not 1 to 14 or 32 to 177; try --frequency")
