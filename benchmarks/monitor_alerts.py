"""How often `rffi_monitor` catches each attack and how well `group` does, on simulated air.

Radios are enrolled by receiver 0 on channel 6, then heard on another day by receiver 1 on channel
11. Arguments are the seeds.
"""

import contextlib
import io
import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rffi
from gnuradio.rffi.cli.capture import main as capture
from gnuradio.rffi.cli.monitor import main as monitor
from rffi.simulate import FIELD_TRAFFIC, Air, Campaign, Fleet, Receiver, Role, Traffic

RADIOS = 20
OWNERS = range(RADIOS)
RATES = {"OFDM": "6", "802.11b": "1"}


def run(command: Callable, folder: Path, airs: list[Air], *options: object) -> tuple[str, str]:
    with (folder / "air.cf32").open("wb") as file:
        for air in airs:
            air.whole()[0].tofile(file)
    output, log = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(log):
        command(["--input", str(folder / "air.cf32"), *map(str, options)])
    return output.getvalue(), log.getvalue()


def attacks(folder: Path, seed: int, rate: str) -> Iterator[tuple[str, float]]:
    fleet = Fleet(3 * RADIOS, seed)
    traffic = Traffic([rate], 60, frame_types=["beacon"])
    enrolment = Air(Campaign(fleet, 20, devices=OWNERS), traffic)
    run(capture, folder, [enrolment], "--channel", 6, "--output", folder / rate)
    rffi.save_model(rffi.train(rffi.load_dataset(folder / rate)), folder / "model")
    fleet = fleet.under(channel=11, receiver=Receiver.numbered(1))
    quiet = Air(Campaign(fleet, 8, 1, 1, OWNERS), traffic)

    def watched(roles: dict[int, Role], of: Fleet = fleet) -> tuple[list[dict], str]:
        air = Air(Campaign(of, 0, 1, devices=[], roles=roles), traffic)
        output, log = run(
            monitor, folder, [quiet, air], "--channel", 11, "--model", folder / "model"
        )
        return list(map(json.loads, output.splitlines())), log

    def share(alerts: list[dict], kind: str) -> float:
        taken = [[a["ssid"] or a["mac_address"], *a["also"]] for a in alerts if a["alert"] == kind]
        return len(set().union(*taken)) / RADIOS

    def strangers(role_against: Callable[[int], Role]) -> dict[int, Role]:
        return {RADIOS + owner: role_against(owner) for owner in OWNERS}

    alerts, _ = watched(strangers(lambda owner: Role.deauthenticator(owner, at=owner / RADIOS)))
    yield "Three forged deauthentications: caught", share(alerts, "spoofed_address")
    alerts, _ = watched(dict.fromkeys(OWNERS, Role(6, frame_types=["deauthentication"])))
    yield "The owner's own six: accused", share(alerts, "spoofed_address")
    alerts, log = watched(strangers(lambda owner: Role.evil_twin(owner, 8)))
    yield "SSIDs guarded after eight beacons", log.count("guarding the SSID") / RADIOS
    yield "Evil twins, by eight beacons: caught", share(alerts, "evil_twin")
    alerts, _ = watched(dict.fromkeys(OWNERS, Role(16)), replace(fleet, addresses_per_radio=2))
    yield "The owner's further address: accused", share(alerts, "evil_twin")
    _, log = watched(strangers(lambda owner: Role(8, owner, ssid_of=2 * RADIOS + owner)))
    taught = [n for n in re.findall(r'guarding the SSID "[^"]*-(\d+)"', log) if int(n) > RADIOS]
    yield "A neighbour's SSID under an enrolled address: believed", len(taught) / RADIOS


def grouping_f1(folder: Path, seed: int, rate: str) -> float:
    """30 radios with five addresses each, and three frames from each address."""
    traffic = FIELD_TRAFFIC if rate == RATES["OFDM"] else Traffic([rate], frame_types=["beacon"])
    air = Air(Campaign(Fleet(30, seed, addresses_per_radio=5), 15), traffic)
    found = pd.DataFrame(map(json.loads, run(monitor, folder, [air])[0].splitlines()))
    found["true"] = found["mac_address"].str[-5:]
    both, ours, true = (
        (sizes * (sizes - 1)).sum()
        for sizes in (found.groupby(key).size() for key in (["radio", "true"], "radio", "true"))
    )
    return 2 * both / (ours + true)


def main() -> None:
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed in map(int, sys.argv[1:] or range(301, 306)):
        with TemporaryDirectory() as name:
            for modulation, rate in RATES.items():
                for case, value in attacks(Path(name), seed, rate):
                    shares[case][modulation].append(value)
                shares["Grouping: pairwise F1"][modulation].append(
                    grouping_f1(Path(name), seed, rate)
                )
    print(f"| {RADIOS} radios a seed | {' | '.join(RATES)} |\n|---|--:|--:|")
    for case, values in shares.items():
        print(f"| {case} | {' | '.join(f'{np.mean(values[name]):.1%}' for name in RATES)} |")


if __name__ == "__main__":
    main()
