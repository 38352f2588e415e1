"""rffi_incidents: what the monitor has seen, and the user's answer to it."""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rffi.cli import plain_errors
from rffi.cli.options import command_parser, number
from rffi.cli.streams import forgiving_streams

_DESCRIPTION = """List the incidents of rffi_monitor --state DIR: as a table in a terminal, and else
as a line of JSON each. A monitor that is running takes up an answer within seconds."""
_EXAMPLES = """examples:
  rffi_incidents /var/lib/rffi-monitor
  rffi_incidents /var/lib/rffi-monitor --acknowledge 12 --accept 13
"""
_ANSWERS = {
    "--acknowledge": "I have seen this incident; tell me again only if it spreads",
    "--accept": "its radio is ours; guard it, and leave the model's file as it is",
    "--reopen": "take back --acknowledge or --accept",
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(argv)
    with plain_errors(parser.prog), forgiving_streams():
        from rffi.cli.incident_list import answer, print_incidents
        from rffi.monitoring.records import ACCEPTED, ACKNOWLEDGED, NEW
        from rffi.monitoring.store import Store

        answers = {NEW: options.reopen, ACKNOWLEDGED: options.acknowledge, ACCEPTED: options.accept}
        with closing(Store(options.folder)) as store:
            answer(store, {each: status for status, ids in answers.items() for each in ids})
            print_incidents(store)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser("rffi_incidents", _DESCRIPTION, _EXAMPLES)
    parser.add_argument("folder", metavar="DIR", type=Path, help="the monitor's --state")
    for option, about in _ANSWERS.items():
        parser.add_argument(
            option, metavar="ID", type=number(int, 1), action="append", default=[], help=about
        )
    return parser
