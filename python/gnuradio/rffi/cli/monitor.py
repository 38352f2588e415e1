"""rffi_monitor: who is on the air, and who is not who they claim to be."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from gnuradio.rffi.cli import load_blocks
from gnuradio.rffi.cli.input_options import add_input_options, input_options
from gnuradio.rffi.monitor.options import MonitorOptions
from rffi.cli import plain_errors
from rffi.cli.options import command_parser
from rffi.cli.streams import forgiving_streams
from rffi.page.address import Address, parse_address

_DESCRIPTION = """Show who is on the air or, with a model, alert on spoofed addresses and
evil twins. It only listens, and writes no file without --state. Standard output holds
only JSON lines."""
_EXAMPLES = """examples:
  rffi_monitor --uhd type=b200 --channel 6 --duration 60
  rffi_monitor --input air.cs16 > survey.jsonl
  rffi_monitor --uhd type=b200 --channel 6 --model lab.model --on-alert 'mail -s Wi-Fi root'

The survey can link randomised addresses. Use it on networks that you may monitor.
"""


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    arguments.input = input_options(parser, arguments)
    if arguments.on_alert and not arguments.model:
        parser.error("--on-alert needs --model")
    options = MonitorOptions(*(getattr(arguments, field.name) for field in fields(MonitorOptions)))
    with plain_errors(parser.prog), forgiving_streams():
        load_blocks()
        from gnuradio.rffi.monitor.run import run_monitor

        run_monitor(options)


def _parser() -> argparse.ArgumentParser:
    usage = "%(prog)s (--input FILE | --uhd ARGS | --soapy ARGS) [--model MODEL] [options]"
    parser = command_parser("rffi_monitor", _DESCRIPTION, _EXAMPLES, usage)
    add_input_options(parser, may_take_turns=True)
    group = parser.add_argument_group("watching")
    group.add_argument(
        "--model",
        metavar="MODEL",
        type=Path,
        help="guard the radios in this file from `rffi_classify train`",
    )
    group.add_argument(
        "--devices",
        dest="roster_path",
        metavar="ROSTER.csv",
        type=Path,
        help="names for addresses, to be shown in alerts and in the survey",
    )
    group.add_argument(
        "--on-alert",
        metavar="CMD",
        help="run this shell command for each alert, which it gets as JSON on standard input",
    )
    group.add_argument(
        "--survey", action="store_true", help="end with the survey although there is a model"
    )
    group.add_argument(
        "--state",
        metavar="DIR",
        type=Path,
        help="keep here what it has learnt, its incidents and their frames; see rffi_incidents",
    )
    group.add_argument(
        "--http",
        metavar="[HOST:]PORT",
        type=_address,
        help="serve a status page and /metrics; HOST is 127.0.0.1 unless given",
    )
    return parser


def _address(text: str) -> Address:
    try:
        return parse_address(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None
