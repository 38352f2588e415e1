"""rffi_capture: from a radio or a recording to a dataset."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

from gnuradio.rffi.capture.options import CaptureOptions
from gnuradio.rffi.capture.path_pattern import PathPattern
from gnuradio.rffi.cli import load_blocks
from gnuradio.rffi.cli.input_options import add_input_options, input_options
from rffi.address import parse_address
from rffi.cli import plain_errors
from rffi.cli.options import add_frames, add_jobs, command_parser, number
from rffi.cli.streams import forgiving_streams
from rffi.errors import RffiError

_EXAMPLES = """examples:
  rffi_capture --input air.cs16 --output data --frame-log frames.csv
  rffi_capture --input wide.sigmf-meta --channel 1 6 11 --output data
  rffi_capture --input radios/*.sigmf-meta --label '{file}' --output data
  rffi_capture --uhd type=b200 --channel 6 --gain 40 --output data --devices lab.csv --count 1000
  rffi_capture --soapy driver=hackrf --channel 11 --output watch --model lab.model
"""


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    arguments.input = input_options(parser, arguments)
    if conflict := _conflict(arguments):
        parser.error(conflict)
    options = CaptureOptions(*(getattr(arguments, field.name) for field in fields(CaptureOptions)))
    with plain_errors("rffi_capture"), forgiving_streams():
        load_blocks()
        from gnuradio.rffi.inputs.recordings.sigmf_archive import recordings_at

        paths = [inner for path in options.input.paths for inner in recordings_at(path)]
        if not options.each_device:  # That takes one recording.
            options = replace(options, input=replace(options.input, paths=paths))
        if len(options.input.paths) > 1:
            from gnuradio.rffi.capture.collection import run_collection

            run_collection(options)
        else:
            from gnuradio.rffi.capture.run import run_capture

            run_capture(options)


def _conflict(given: argparse.Namespace) -> str | None:
    if given.each_device and not (given.count and (given.roster_path or given.addresses)):
        return "--each-device needs --count, and --devices or --mac"
    pattern = given.path_pattern.text if given.path_pattern else ""
    if pattern and not given.paths:
        return "--path-pattern needs --input"
    for name in ("label", "receiver"):
        if getattr(given, name) and f"{{{name}}}" in pattern:
            return f"--{name} and --path-pattern both give the {name}"
    is_labelled = given.label or "{label}" in pattern
    if given.keep_bad_fcs and (not is_labelled or "{address}" in (given.label or "")):
        return "--keep-bad-fcs needs a --label without {address}, or {label} in --path-pattern"
    if given.keep_bad_fcs and given.addresses:
        return "--keep-bad-fcs does not go with --mac, since such frames have no address"
    if given.each_device and (is_labelled or len(given.paths) > 1):
        return "--each-device goes with neither --label nor several --input files"
    if is_labelled and given.roster_path:
        return "--label and --devices both name the devices; to filter by address, use --mac"
    if re.search(r"\{(file|folder)\}", given.label or "") and not given.paths:
        return "{file} and {folder} in --label need --input"
    if given.annotate and not given.paths:
        return "--annotate needs --input"
    if given.frames_per_decision != 1 and not given.model:
        return "--frames needs --model"
    return None


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "rffi_capture",
        usage="%(prog)s (--input FILE... | --uhd ARGS | --soapy ARGS) --output DIR [options]",
        description="Receive Wi-Fi frames and keep each one's preamble and features, in one\n"
        "CSV file for each transmitter. Nothing is overwritten, and a rerun resumes.",
        examples=_EXAMPLES,
    )
    add_input_options(parser, several_files=True)
    _add_selection_options(parser.add_argument_group("which frames"))
    _add_output_options(parser.add_argument_group("output"))
    return parser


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
        "--keep-bad-fcs",
        action="store_true",
        help="with --label: frames whose FCS fails give rows too, for senders of random bits",
    )
    group.add_argument(
        "--count",
        metavar="N",
        type=number(int, 1),
        help="rows for each device, those on disk included; the run ends when all listed devices "
        "have them (default: no limit)",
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
        "--label",
        metavar="NAME",
        type=_label,
        help="the device; {file} and {folder} stand for each recording's, and {address} for each "
        "frame's (default: a SigMF recording's own labels, else {address})",
    )
    group.add_argument(
        "--path-pattern",
        metavar="PATTERN",
        type=_path_pattern,
        help="how the recordings' paths end, with {label}, {receiver}, {day} and *, such as "
        "'{day}/rx_{receiver}/{label}_*'",
    )
    # GNU Radio frees addresses and then maps a buffer there, and any running thread can take them.
    add_jobs(group, 1, "recordings read at once, which helps only with long ones (default: 1)")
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
        "--bursts",
        metavar="FILE.sigmf-meta",
        type=_sigmf_path,
        help="the samples of each whole labelled frame, payloads included, as SigMF",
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


def _label(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!r} is blank, or cannot be printed")
    for field in re.findall(r"\{ *[A-Za-z]\w* *\}", text):  # As text, it would merge all radios.
        if field not in ("{address}", "{file}", "{folder}"):
            raise argparse.ArgumentTypeError(f"{field} is not {{address}}, {{file}} or {{folder}}")
    return text.strip()


def _path_pattern(text: str) -> PathPattern:
    try:
        return PathPattern(text)
    except RffiError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _sigmf_path(text: str) -> Path:
    return Path(re.sub(r"(\.sigmf(-meta|-data)?)?$", ".sigmf-meta", text, count=1))


def _address(text: str) -> str:
    try:
        return parse_address(text)
    except RffiError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
