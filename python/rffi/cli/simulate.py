"""rffi_simulate: a fleet of radios, as a dataset or as an IQ recording."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rffi.cli import plain_errors
from rffi.cli.options import add_jobs, command_parser, number
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS
from rffi.words import counted

if TYPE_CHECKING:
    from rffi.simulate import Campaign

_EXAMPLES = """examples:
  rffi_simulate dataset enrol --devices 123 --frames 300
  rffi_simulate dataset moved --devices 123 --frames 100 --place 1
  rffi_simulate recording air.cs16 --devices 10 --rate 6 54 mcs3 --impostor 11:4
"""


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    with plain_errors("rffi_simulate"):
        options.run(options)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "rffi_simulate",
        "Simulate a fleet of Wi-Fi radios of one model. Nothing is overwritten.",
        _EXAMPLES,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    about = "preambles in one CSV file for each address, as rffi_capture would write them"
    dataset = commands.add_parser("dataset", help=about, description=f"Write {about}.")
    dataset.set_defaults(run=_write_dataset)
    dataset.add_argument("output", metavar="DIR", type=Path, help="the folder to write into")
    _add_fleet_options(dataset, place_count="+")
    group = dataset.add_argument_group("dataset")
    group.add_argument(
        "--late-window",
        action="store_true",
        help="cut each preamble one sample late, as in the published SMoRFFI files",
    )
    add_jobs(group)

    about = "802.11 frames as raw IQ samples at 20 MS/s, for rffi_capture --input"
    recording = commands.add_parser("recording", help=about, description=f"Write {about}.")
    recording.set_defaults(run=_write_recording)
    recording.add_argument("output", metavar="FILE", type=Path, help="the file to write")
    _add_fleet_options(recording, place_count=1)
    _add_recording_options(recording)
    return parser


def _add_fleet_options(parser: argparse.ArgumentParser, place_count: int | str) -> None:
    group = parser.add_argument_group("fleet")
    _add_number(group, "--devices", "N", 10, "radios in the fleet, numbered from 1", least=1)
    _add_number(group, "--frames", "N", 200, "frames from each radio in each place", least=1)
    _add_number(group, "--seed", "N", 0, "one seed always gives the same radios and addresses")
    group.add_argument(
        "--only",
        metavar="N[-M]",
        nargs="+",
        type=_device_range,
        help="only these radios transmit; the rest can be strangers later",
    )
    group.add_argument(
        "--impostor",
        metavar="RADIO:VICTIM",
        nargs="+",
        action="extend",
        default=[],
        type=_impostor,
        help="RADIO sends under VICTIM's address; a number past --devices adds a stranger",
    )

    group = parser.add_argument_group("surroundings")
    group.add_argument(
        "--place",
        metavar="N",
        nargs=place_count,
        default=[0],
        type=number(int, 0),
        help="where the radios stand; each number moves them all, and is a capture (default: 0)",
    )
    _add_number(group, "--take", "N", 0, "each number gives new frames with nothing moved")
    _add_number(group, "--snr", "DB", 27.0, "of a radio at the average level", least=-50)


def _add_recording_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("traffic")
    group.add_argument(
        "--rate",
        nargs="+",
        default=["6"],
        type=str.lower,
        help="6, 9, 12, 18, 24, 36, 48 or 54 (Mb/s), or mcs0 to mcs7 (802.11n); "
        "each frame takes one of those given (default: 6)",
    )
    _add_number(group, "--length", "BYTES", 128, "of a frame, from 28 to 4095")
    _add_number(group, "--gap", "US", 50.0, "microseconds between frames")
    group.add_argument("--short-gi", action="store_true", help="802.11n's short guard interval")
    _add_number(group, "--aggregate", "N", 1, "MPDUs in each 802.11n frame")

    group = parser.add_argument_group("files")
    group.add_argument(
        "--format", choices=SAMPLE_FORMATS, help="of the samples (default: FILE's extension)"
    )
    group.add_argument(
        "--truth", metavar="FILE.csv", type=Path, help="list each frame's start and true sender"
    )


def _add_number(
    group: argparse._ArgumentGroup,
    flag: str,
    metavar: str,
    default: float,
    meaning: str,
    least: int = 0,
) -> None:
    kind = number(float if isinstance(default, float) else int, least)
    text = f"{meaning} (default: {default:g})"
    group.add_argument(flag, metavar=metavar, type=kind, default=default, help=text)


def _device_range(text: str) -> range:
    match = re.fullmatch(r"([1-9]\d*)(?:-([1-9]\d*))?", text)
    if not match or not (devices := range(int(match[1]) - 1, int(match[2] or match[1]))):
        raise argparse.ArgumentTypeError(f"{text!r} is not a radio such as 4, or a range as 1-93")
    return devices


def _impostor(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*):([1-9]\d*)", text)
    if not match or match[1] == match[2]:
        raise argparse.ArgumentTypeError(f"{text!r} is not two different radios, such as 11:4")
    return int(match[1]) - 1, int(match[2]) - 1


def _campaigns(options: argparse.Namespace) -> list["Campaign"]:
    from rffi.simulate import Campaign, Conditions, Fleet

    ranges = options.only or [range(options.devices)]
    impostors = dict(options.impostor)
    if len(impostors) < len(options.impostor):
        raise RffiError("--impostor gives one radio two addresses")
    highest = max([devices[-1] for devices in ranges] + list(impostors.values())) + 1
    if highest > options.devices:
        raise RffiError(f"there is no radio {highest} in a fleet of --devices {options.devices}")

    size = max([options.devices, *(radio + 1 for radio in impostors)])
    fleet = Fleet(size, options.seed, Conditions(snr_db=options.snr))
    devices = sorted(set().union(*ranges))
    return [
        Campaign(fleet, options.frames, place, options.take, devices, impostors)
        for place in dict.fromkeys(options.place)
    ]


def _write_dataset(options: argparse.Namespace) -> None:
    from rffi.simulate import write_dataset

    campaigns = _campaigns(options)
    write_dataset(options.output, *campaigns, late_window=options.late_window, jobs=options.jobs)
    _print_summary(campaigns, f"the dataset {options.output}")


def _write_recording(options: argparse.Namespace) -> None:
    from rffi.preamble import SAMPLE_RATE_HZ
    from rffi.simulate import Traffic, write_recording

    campaigns = _campaigns(options)
    sample_count = write_recording(
        options.output,
        campaigns[0],
        Traffic(options.rate, options.length, options.gap, options.short_gi, options.aggregate),
        sample_format=options.format,
        truth_path=options.truth,
    )
    _print_summary(campaigns, f"{options.output} ({sample_count / SAMPLE_RATE_HZ:.3g} s of air)")


def _print_summary(campaigns: list["Campaign"], destination: str) -> None:
    first = campaigns[0]
    frames = counted(sum(campaign.frame_count for campaign in campaigns), "simulated frame")
    places = " and ".join(str(campaign.place) for campaign in campaigns)
    print(
        f"Wrote {destination}: {frames} of {counted(len(first.claims), 'radio')}, "
        f"seed {first.fleet.seed}, place {places}."
    )
    for radio, victim in first.impostors.items():
        address = first.fleet.address(victim)
        print(f"Radio {radio + 1} is an impostor: it uses {address}, radio {victim + 1}'s address.")
