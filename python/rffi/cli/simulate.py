"""rffi_simulate: a fleet of radios, as a dataset or as an IQ recording."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rffi.cli import plain_errors
from rffi.cli.options import add_jobs, command_parser, number
from rffi.errors import RffiError
from rffi.sample_formats import SAMPLE_FORMATS
from rffi.words import counted

if TYPE_CHECKING:
    from rffi.simulate import Campaign, Fleet

_EXAMPLES = """examples:
  rffi_simulate dataset enrol --devices 123 --frames 300
  rffi_simulate dataset moved --devices 123 --frames 100 --place 1
  rffi_simulate recording air.cs16 --devices 10 --rate 6 54 mcs3 --impostor 11:4
  rffi_simulate recording later.cs16 --place 1 --channel 11 --receiver 1 --evil-twin 11:4
"""


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    with plain_errors("rffi_simulate"):
        options.run(options)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "rffi_simulate",
        "Simulate a fleet of Wi-Fi radios. Nothing is overwritten.",
        _EXAMPLES,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    about = "preambles in one CSV file for each address, as rffi_capture would write them"
    dataset = commands.add_parser("dataset", help=about, description=f"Write {about}.")
    dataset.set_defaults(run=_write_dataset, evil_twin=[], deauth=[], flood=0)
    dataset.set_defaults(agc_step=0, squelch=0, headroom=math.inf)  # Only a capture marks flaws.
    dataset.add_argument("output", metavar="DIR", type=Path, help="the folder to write into")
    _add_fleet_options(dataset, place_count="+")
    group = dataset.add_argument_group("dataset")
    group.add_argument(
        "--late-window",
        action="store_true",
        help="cut each preamble one sample late, as in the published SMoRFFI files",
    )
    add_jobs(group)

    about = "802.11 frames as raw IQ samples, for rffi_capture --input"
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
        type=_span("a radio such as 4, or a range as 1-93"),
        help="only these radios transmit; the rest can be strangers later",
    )
    _add_pairs(group, "--impostor", "RADIO sends under VICTIM's address")
    group.add_argument(
        "--imitate",
        metavar="RUNG",
        default="nothing",
        type=str.lower,
        help="what attackers copy of their victims: the carrier, the clock too, the chain too "
        "(image, leak and compression), or everything; or replay (default: nothing)",
    )
    group.add_argument(
        "--make",
        nargs="+",
        type=str.lower,
        help="esp32, no-transient, two-chains, three-chains, access-point, overshooting, unsteady "
        "or hard-driven; the radios take those given in turn (default: esp32)",
    )
    _add_number(group, "--spread", "FACTOR", 1.0, "on how much the radios of a make differ")
    _add_number(group, "--drift", "FACTOR", 1.0, "on how much a radio changes between days")
    _add_number(group, "--addresses", "N", 1, "that each radio uses in turn", least=1)
    group.add_argument(
        "--simple",
        action="store_true",
        help="no phase noise, no moves from day to day, short echoes and a perfect receiver",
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
    group.add_argument(
        "--day",
        metavar="N",
        type=number(int, 0),
        help="each number moves every crystal and trim a little (default: the place's number)",
    )
    _add_number(group, "--channel", "N", 6, "the Wi-Fi channel")
    _add_number(group, "--receiver", "N", 0, "each number has another crystal, IQ image and DC")
    _add_number(group, "--warming", "PPM", 0.0, "that the receiver's crystal gains", least=-100)
    _add_number(group, "--phase-noise", "DEG", 0.0, "of the receiver's own oscillator")
    _add_number(group, "--duration", "S", 0.0, "the time over which crystals drift meanwhile")
    _add_number(group, "--duplicates", "SHARE", 0.0, "of legacy frames, as 40 MHz duplicates")
    group.add_argument(
        "--power",
        metavar="DB",
        nargs="+",
        default=[0.0],
        type=number(float, -50),
        help="transmit powers, which compression follows; each frame takes one (default: 0)",
    )
    group.add_argument(
        "--echo",
        metavar=("NS", "DB"),
        nargs=2,
        type=number(float, -100),
        help="one more path, this late and this strong, such as 600 -10",
    )


def _add_recording_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("traffic")
    group.add_argument(
        "--rate",
        nargs="+",
        default=["6"],
        type=str.lower,
        help="6, 9, 12, 18, 24, 36, 48 or 54 (Mb/s), mcs0 to mcs7 (802.11n), "
        "vht0 to vht9 (802.11ac), he0 to he11 (802.11ax), er0 to er2 (its extended range), "
        "eht0 to eht13 (802.11be), or 1, 2, 5.5 or 11 (802.11b); each frame takes one of those "
        "given (default: 6). Options follow a rate, as in vht9-80mhz-ldpc: -40mhz, -80mhz, -ldpc, "
        "-bcc, -stbc, -short and, from 802.11ax on, -ltf1, -ltf2, -ltf4, -gi0.8, -gi1.6, -gi3.2, "
        "-dcm, -106 and -pe4 to -pe16. The file has as many MS/s as the widest rate has MHz",
    )
    group.add_argument(
        "--length",
        metavar="BYTES[-BYTES]",
        default="128",
        type=_span("a length such as 128, or a range as 100-500"),
        help="of a data frame, from 28 to 4095 (default: 128)",
    )
    group.add_argument(
        "--frame-type",
        metavar="TYPE",
        nargs="+",
        default=["data"],
        type=str.lower,
        help="data, beacon, probe_response, deauthentication or disassociation; "
        "each frame takes one of those given (default: data)",
    )
    _add_number(group, "--gap", "US", 50.0, "microseconds between frames")
    group.add_argument("--short-gi", action="store_true", help="the short guard interval")
    _add_number(group, "--aggregate", "N", 1, "MPDUs in each frame of 802.11n or later")

    group = parser.add_argument_group("flaws of the receiver")
    _add_number(group, "--agc-step", "DB", 0.0, "by which the gain falls as each frame begins")
    _add_number(group, "--squelch", "SHARE", 0.0, "of the frames, which lose their start")
    _add_number(group, "--headroom", "DB", math.inf, "above an average radio, where samples clip")

    group = parser.add_argument_group("attacks")
    _add_pairs(group, "--evil-twin", "RADIO sends beacons with its own address and VICTIM's SSID")
    _add_pairs(group, "--deauth", "RADIO forges three deauthentication frames of VICTIM's")
    _add_number(group, "--flood", "N", 0, "frames from one more radio, each with a new address")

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


def _add_pairs(group: argparse._ArgumentGroup, flag: str, meaning: str) -> None:
    group.add_argument(
        flag,
        metavar="RADIO:VICTIM",
        nargs="+",
        action="extend",
        default=[],
        type=_pair,
        help=f"{meaning}; a number past --devices adds a stranger",
    )


def _span(what: str) -> Callable[[str], tuple[int, int]]:
    def parse(text: str) -> tuple[int, int]:
        match = re.fullmatch(r"([1-9]\d{0,9})(?:-([1-9]\d{0,9}))?", text)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise argparse.ArgumentTypeError(f"{text!r} is not {what}")
        return int(match[1]), int(match[2] or match[1])

    return parse


def _pair(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*):([1-9]\d*)", text)
    if not match or match[1] == match[2]:
        raise argparse.ArgumentTypeError(f"{text!r} is not two different radios, such as 11:4")
    return int(match[1]) - 1, int(match[2]) - 1


def _fleet(options: argparse.Namespace, size: int) -> "Fleet":
    from rffi.simulate import MAKES, Fleet, Receiver

    fleet = (Fleet.simple if options.simple else Fleet)(size, options.seed)
    if unknown := [name for name in options.make or () if name not in MAKES]:
        raise RffiError(f"there is no make {unknown[0]!r}; choose from {', '.join(MAKES)}")
    makes = [MAKES[name] for name in options.make or ()] or fleet.makes
    receiver = (
        Receiver.numbered(options.receiver) if options.receiver else fleet.conditions.receiver
    )
    spreads = fleet.spreads.scaled(options.spread, options.drift)
    fleet = replace(fleet, makes=makes, spreads=spreads, addresses_per_radio=options.addresses)
    return fleet.under(
        snr_db=options.snr,
        day=options.day,
        channel=options.channel,
        receiver=replace(
            receiver,
            warming_ppm=options.warming,
            phase_noise_deg=options.phase_noise,
            agc_step_db=options.agc_step,
            squelch_share=options.squelch,
            headroom_db=options.headroom,
        ),
        duplicate_share=options.duplicates,
        powers_db=options.power,
        echo=options.echo and tuple(options.echo),
        duration_s=options.duration,
    )


def _campaigns(options: argparse.Namespace) -> list["Campaign"]:
    from rffi.simulate import Campaign, Role

    attacks = [
        *((radio, victim, Role(address_of=victim)) for radio, victim in options.impostor),
        *((radio, victim, Role.evil_twin(victim)) for radio, victim in options.evil_twin),
        *((radio, victim, Role.deauthenticator(victim)) for radio, victim in options.deauth),
    ]
    roles = {radio: replace(role, imitates=options.imitate) for radio, _, role in attacks}
    if len(roles) < len(attacks):
        raise RffiError("one radio is given two addresses or attacks; it can take only one")
    spans = options.only or [(1, options.devices)]
    highest = max([last for _, last in spans] + [victim + 1 for _, victim, _ in attacks])
    if highest > options.devices:
        raise RffiError(f"there is no radio {highest} in a fleet of --devices {options.devices}")

    size = max([options.devices, *(radio + 1 for radio in roles)])
    if options.flood:
        roles[size] = Role.flood(options.flood)
    fleet = _fleet(options, size + bool(options.flood))
    devices = sorted(set().union(*(range(first - 1, last) for first, last in spans)))
    return [
        Campaign(fleet, options.frames, place, options.take, devices, roles=roles)
        for place in dict.fromkeys(options.place)
    ]


def _write_dataset(options: argparse.Namespace) -> None:
    from rffi.simulate import write_dataset

    campaigns = _campaigns(options)
    write_dataset(options.output, *campaigns, late_window=options.late_window, jobs=options.jobs)
    _print_summary(campaigns, f"the dataset {options.output}")


def _write_recording(options: argparse.Namespace) -> None:
    from rffi.simulate import Air, Traffic, write_recording

    campaigns = _campaigns(options)
    traffic = Traffic(
        options.rate,
        options.length,
        options.gap,
        options.short_gi,
        options.aggregate,
        options.frame_type,
    )
    air = Air(campaigns[0], traffic)
    sample_count = write_recording(
        options.output,
        air.campaign,
        traffic,
        sample_format=options.format,
        truth_path=options.truth,
    )
    _print_summary(
        campaigns, f"{options.output} ({sample_count / air.sample_rate_hz:.3g} s of air)"
    )
    if traffic.width_mhz > 20:
        tuning = f"--sample-rate {traffic.width_mhz}e6 --center-frequency {air.centre_hz / 1e6:g}e6"
        print(f"Read it with {tuning} --channel {options.channel}.")


def _print_summary(campaigns: list["Campaign"], destination: str) -> None:
    first = campaigns[0]
    frames = counted(sum(campaign.frame_count for campaign in campaigns), "simulated frame")
    places = " and ".join(str(campaign.place) for campaign in campaigns)
    print(
        f"Wrote {destination}: {frames} of {counted(len(first.senders), 'radio')}, "
        f"seed {first.fleet.seed}, place {places}."
    )
    for radio, role in first.roles.items():
        if (victim := role.address_of) is not None:
            what = (
                f"an impostor: it uses {first.fleet.address(victim)}, radio {victim + 1}'s address"
            )
        elif (victim := role.ssid_of) is not None:
            what = (
                f"an evil twin: it announces {first.fleet.ssid(victim)}, radio {victim + 1}'s SSID"
            )
        else:
            what = "a flood: each of its frames has a new address"
        print(f"Radio {radio + 1} is {what}.")
