"""How often the monitor catches each attack, and how often it accuses an owner.

Simulated radios are enrolled by receiver 0 on channel 6, then moved and heard on another day by
receiver 1 on channel 11. Every frame goes through the receiver. Its address, SSID and security are
set afterwards. Arguments name the tables wanted, which are the functions in `TABLES`.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

import rffi  # noqa: E402
from air import noise, shifted  # noqa: E402
from rffi.dataset.dataset import Dataset  # noqa: E402
from rffi.dataset.roster import RosterEntry  # noqa: E402
from rffi.models import Model  # noqa: E402
from rffi.models.addresses import group_addresses  # noqa: E402
from rffi.monitoring.messages import EVIL_TWIN, SPOOFED_ADDRESS, UNVERIFIABLE  # noqa: E402
from rffi.simulate import (  # noqa: E402
    ESP32,
    FIELD_TRAFFIC,
    NO_TRANSIENT,
    Campaign,
    Fleet,
    Receiver,
    Role,
    Traffic,
)
from situations import first_frames, heard, real_radios, received  # noqa: E402
from staging import SECURITY, SSID, announcing, edited, sent_by, together, watched  # noqa: E402

FIRST_SEED = 401
RATES, MAKES = {"OFDM": "6", "802.11b": "1"}, {"Transient": ESP32, "No transient": NO_TRANSIENT}
PREAMBLE_SAMPLES = {"6": 320, "1": 3840}
SCENE_S, SECOND_HALF, DAY_S = 20.0, (0.5, 1.0), 86_400

ACCESS_POINTS, CLIENT = range(15), 15
# Each access point has attackers of its own, whose numbers count up from these.
CLONE, FIRST, SECOND, COPY, NOISY = range(16, 91, 15)
# Each is the victim once: five alone, five among five, and five among all.
OFFICES = [*(range(n, n + 1) for n in range(5)), *[range(5, 10)] * 5, *[ACCESS_POINTS] * 5]
FAREWELL = ["deauthentication"]
OWNERS_FRAMES = ["beacon"] * 4 + FAREWELL


class Scene(NamedTuple):
    name: str
    parts: list[Dataset]
    attackers: tuple[int, ...] = ()
    kinds: tuple[str, ...] = (SPOOFED_ADDRESS,)
    roster: tuple[RosterEntry, ...] = ()


def is_right(model: Model, scene: Scene) -> bool:
    """Each attacker has an incident of its own. Without one, there is no alert."""
    frames = together(*scene.parts)
    frames = edited(frames, sample_index=frames.table.index)
    alerts, _ = watched(model, frames, roster=scene.roster)
    if not scene.attackers:
        return not alerts
    senders = frames.table["sender"]
    culprits = {
        alert.incident: senders[alert.frames["sample_index"].astype(int)].mode()[0]
        for alert in alerts
        if alert.kind in scene.kinds
    }
    return set(scene.attackers) <= set(culprits.values())


def fleets(device_count: int) -> Iterator[tuple[str, str, Fleet]]:
    for seed, (modulation, make) in enumerate(itertools.product(RATES, MAKES), FIRST_SEED):
        yield modulation, make, Fleet(device_count, seed, makes=[MAKES[make]])


def later(fleet: Fleet, day: int = 1, **conditions: float) -> Fleet:
    usual = {"channel": 11, "receiver": Receiver.numbered(1), "duration_s": SCENE_S, "day": day}
    return fleet.under(**usual | conditions)


def sent(fleet: Fleet, rate: str, roles: dict[int, Role], place: int, take: int = 0) -> Dataset:
    def add_noise(samples: np.ndarray, truth: pd.DataFrame) -> None:
        rng, length = np.random.default_rng(0), PREAMBLE_SAMPLES[rate]
        for start in truth["sample_index"][truth["device_number"] > NOISY]:
            preamble = samples[start : start + length]
            preamble += preamble.std() * noise(rng, length, 12)

    campaign = Campaign(fleet, 0, place, take, devices=[], roles=roles)
    return announcing(heard(campaign, Traffic([rate], 60, frame_types=["beacon"]), add_noise))


def enrolment(fleet: Fleet, rate: str, clients: range) -> Dataset:
    roles = dict.fromkeys(ACCESS_POINTS, Role(30))
    return sent(fleet, rate, roles | dict.fromkeys(clients, Role(30, frame_types=["data"])), 0)


def recordings(fleet: Fleet, rate: str) -> dict[str, Dataset]:
    """Of everyone at once. A scene picks its senders from them."""
    owners = dict.fromkeys(ACCESS_POINTS, Role(20, frame_types=OWNERS_FRAMES))
    usual, retuned = {**owners, CLIENT: Role(20, frame_types=["data"])}, {}
    for victim in ACCESS_POINTS:
        clone = Role(10, victim, during=SECOND_HALF)
        usual |= {
            CLONE + victim: clone,
            FIRST + victim: replace(clone, frame_types=FAREWELL),
            SECOND + victim: replace(clone, frame_types=FAREWELL),
            COPY + victim: replace(Role.deauthenticator(victim, at=0.7), imitates="everything"),
            NOISY + victim: replace(clone, frame_count=30),
        }
        retuned |= {victim: Role(10), CLONE + victim: Role(10, victim)}
    second_half = {"time_s": lambda table: (table["time_s"] + SCENE_S) / 2}
    return {
        "usual": sent(later(fleet), rate, usual, 1),
        "retuned": edited(sent(later(fleet, channel=1), rate, retuned, 1), **second_half),
        "walking": sent(later(fleet, path_drift=1.0, level_jitter_db=4), rate, owners, 1, take=1),
        "other antenna": sent(later(fleet), rate, owners, 2),
    }


def scenes(air: dict[str, Dataset], office: range, victim: int, stranger: str) -> Iterator[Scene]:
    def by(*senders: int, recording: str = "usual") -> Dataset:
        return sent_by(air[recording], *senders)

    others, owner = by(*set(office) - {victim}, CLIENT), by(victim)
    is_early = owner.table["time_s"] < SCENE_S / 2
    all_, early = [others, owner], owner.select(is_early)
    first, second, copy, noisy, clone = (n + victim for n in (FIRST, SECOND, COPY, NOISY, CLONE))

    yield Scene("Ten deauthentications, one a second", [*all_, by(first)], (first,))
    yield Scene("Only three of them", [*all_, by(first).select(range(3))], (first,))
    yield Scene("Two such attackers, as two incidents", [*all_, by(first, second)], (first, second))
    calm = owner.select(is_early | (owner.table["frame_type"] == "beacon"))
    yield Scene("Three from a perfect copy, elsewhere", [others, calm, by(copy)], (copy,))
    yield Scene("The same, amid the owner's own", [*all_, by(copy)], (copy,))
    switch = edited(by(clone), acts_on_station="channel_switch")
    yield Scene("Ten channel switches", [*all_, switch], (clone,))
    yield Scene("A clone's ten beacons, the owner silent", [others, early, by(clone)], (clone,))
    yield Scene("A clone on another channel", [*all_, by(clone, recording="retuned")], (clone,))
    either = SPOOFED_ADDRESS, UNVERIFIABLE
    yield Scene("A clone's 30, with noise on the preamble", [*all_, by(noisy)], (noisy,), either)

    twin, of_twin = edited(by(clone), stranger), ((clone,), (EVIL_TWIN,))
    yield Scene("A twin of the same model", [*all_, twin], *of_twin)
    yield Scene("A twin, and no owner heard", [twin], *of_twin)
    yield Scene("A look-alike SSID", [*all_, announcing(twin, "\u041effice")], *of_twin)
    listed = announcing(twin, f"cafe|{SSID}", f"open|{SECURITY}")
    yield Scene("A twin in a Multiple BSSID element", [*all_, listed], *of_twin)
    on_client = announcing(edited(by(CLIENT), frame_type="beacon"))
    yield Scene("A twin on an enrolled client", [by(*office), on_client], (CLIENT,), (EVIL_TWIN,))
    unsecured = announcing(edited(by(copy), frame_type="beacon", acts_on_station=""), SSID, "open")
    yield Scene("A perfect copy without security", [*all_, unsecured], (copy,), (EVIL_TWIN,))

    partner = RosterEntry(stranger, None, "", "", (SSID.encode(),))
    direct = announcing(on_client, "DIRECT-")
    yield Scene("No alert: a partner, Wi-Fi Direct", [by(*office), twin, direct], roster=(partner,))
    moved = by(victim, recording="retuned")
    yield Scene("No alert: the owner changes channel", [others, early, moved])
    capture = {"capture_id": owner.table["capture_id"][0]}
    walker = edited(by(victim, recording="walking"), **capture)
    yield Scene("No alert: the owner walks", [others, walker])
    antenna = edited(by(victim, recording="other antenna"), **capture)
    yield Scene("No alert: the owner has two antennas", [*all_, antenna])


def attacks() -> None:
    rows = []
    for modulation, make, fleet in fleets(NOISY + len(ACCESS_POINTS)):
        enrolled = enrolment(fleet, RATES[modulation], range(CLIENT, CLIENT + 1))
        models = {office: rffi.train(sent_by(enrolled, *office, CLIENT)) for office in set(OFFICES)}
        air = recordings(fleet, RATES[modulation])
        for victim, office in enumerate(OFFICES):
            for scene in scenes(air, office, victim, fleet.address(CLONE + victim)):
                is_by_rule = EVIL_TWIN in scene.kinds or scene.roster
                if is_by_rule and victim % 5:  # one victim of each size is enough for a plain rule
                    continue
                found = is_right(models[office], scene)
                rows += [(scene.name, key, found) for key in (len(office), modulation, make, "All")]
    print_counts(rows, [1, 5, 15, *RATES, *MAKES, "All"])


def week() -> None:
    """Three excerpts a day. Clients have moved in each, and five of 40 neighbours are there."""
    clients, neighbours = range(15, 25), range(25, 65)
    for modulation, make, fleet in fleets(neighbours.stop):
        rate, rng, parts = RATES[modulation], np.random.default_rng(fleet.seed), []
        for take, (day, hour) in enumerate(itertools.product(range(1, 8), (8, 13, 18))):
            fixed = dict.fromkeys(ACCESS_POINTS, Role(10, frame_types=OWNERS_FRAMES))
            roaming = dict.fromkeys(clients, Role(6, frame_types=["data", "data", *FAREWELL]))
            roaming |= dict.fromkeys(rng.choice(neighbours, 5, replace=False).tolist(), Role(6))
            others = sent(later(fleet, day), rate, roaming, 2 + take)
            frames = together(
                sent(later(fleet, day), rate, fixed, 1, take),
                announcing(others, "neighbour-" + others.table["sender"].astype(str)),
            )
            parts.append(edited(frames, time_s=frames.table["time_s"] + day * DAY_S + hour * 3600))
        frames = together(*parts)
        is_corrupt = (frames.table["ssid"] == SSID) & (rng.random(len(frames)) < 0.02)
        frames.table.loc[is_corrupt, ["flaws", "ssid"]] = "bad_fcs", SSID.title()
        alerts, _ = watched(rffi.train(enrolment(fleet, rate, clients)), frames)
        acting = np.count_nonzero(frames.table["frame_type"].isin(FAREWELL))
        counts = f"{len(frames):,} frames, {acting:,} deauthentications, {len(alerts)} alerts"
        print(f"{modulation}, {make}: {counts}", *alerts, sep="\n")


def real() -> None:
    """An owner is enrolled alone, from the first half of its frames. All play beacons."""

    def playing(frames: Dataset, address: str, sender: int, start_s: float = 0) -> Dataset:
        times_s = start_s + np.arange(len(frames)) + sender / 10
        columns = {"frame_type": "beacon", "role": "access_point", "acts_on_station": ""}
        columns |= {"capture_id": "one", "sender": sender, "time_s": times_s}
        return announcing(edited(frames, address, **columns))

    def leaving(frames: Dataset) -> Dataset:
        return announcing(edited(frames, frame_type=FAREWELL[0]))

    def eight_frames(samples: np.ndarray, address: str) -> Dataset:
        return first_frames(received(samples, "one"), address, 8)

    radios, rows = real_radios(ROOT.parent / "shared" / "data"), []
    cfo_hz = {address: own.table["frame_cfo_hz"].median() for address, (_, own) in radios.items()}
    for victim, (_, own) in radios.items():
        is_early = np.arange(len(own)) < len(own) / 2
        model = rffi.train(playing(own.select(is_early), victim, 0))
        owner = playing(own.select(~is_early), victim, 0)
        for column, tuning in ("As recorded", 0), ("Tuned to the owner's carrier", 1):
            others = [
                eight_frames(shifted(samples, tuning * (cfo_hz[victim] - cfo_hz[other])), other)
                for other, (samples, _) in radios.items()
                if other != victim
            ]
            for one, another in zip(others, [*others[1:], others[0]], strict=True):
                clone, second = playing(one, victim, 1, 1), playing(another, victim, 2, 1)
                twin = edited(clone, one.table["label"][0])
                for scene in (
                    Scene(
                        "Three deauthentications", [owner, leaving(clone.select(range(3)))], (1,)
                    ),
                    Scene("Two attackers' eight", [owner, *map(leaving, (clone, second))], (1, 2)),
                    Scene("A clone's eight beacons", [owner, clone], (1,)),
                    Scene("The same, the owner silent", [clone], (1,)),
                    Scene("A twin", [owner, twin], (1,), (EVIL_TWIN,)),
                ):
                    rows.append((scene.name, column, is_right(model, scene)))
        is_last = np.arange(len(owner)) >= len(owner) - 3
        for parts in [owner], [owner.select(~is_last), leaving(owner.select(is_last))]:
            scene = Scene("No alert: the owner, with and without three deauthentications", parts)
            rows.append((scene.name, "As recorded", is_right(model, scene)))
    print_counts(rows, ["As recorded", "Tuned to the owner's carrier"])


def grouping() -> None:
    """30 radios with five addresses each, and three frames from each address."""
    for modulation, traffic in ("OFDM", FIELD_TRAFFIC), ("802.11b", Traffic(["1"], 60)):
        frames = heard(Campaign(Fleet(30, FIRST_SEED, addresses_per_radio=5), 15), traffic)
        found = group_addresses(frames)
        found["true"] = found["mac_address"].str[-5:]
        both, ours, true = (
            (sizes * (sizes - 1)).sum()
            for sizes in (found.groupby(key).size() for key in (["radio", "true"], "radio", "true"))
        )
        print(f"{modulation}: pairwise F1 {2 * both / (ours + true):.2f}")


def print_counts(rows: list[tuple[str, object, bool]], columns: list) -> None:
    table = pd.DataFrame(rows, columns=["scene", "column", "is_right"])
    print(f"| | {' | '.join(map(str, columns))} |\n|---|{'--:|' * len(columns)}")
    for name, own in table.groupby("scene", sort=False):
        cells = (own["is_right"][own["column"] == column] for column in columns)
        texts = (f"{cell.sum()}/{len(cell)}" if len(cell) else "" for cell in cells)
        print(f"| {name} | {' | '.join(texts)} |")


TABLES = {table.__name__: table for table in (attacks, week, real, grouping)}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        print(f"\n## {name}\n", flush=True)
        TABLES[name]()
