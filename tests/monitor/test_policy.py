"""Who may announce which network, and what a model keeps of that."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rffi
from fleets import dataset_of
from rffi.dataset.roster import read_roster
from rffi.errors import RffiError
from rffi.models import Model
from rffi.monitoring.look_alikes import skeletons
from rffi.monitoring.policy import Policy
from rffi.simulate import Fleet
from rffi.ssid import ssid_text

FLEET = Fleet(4, seed=3)
OWNER, OTHER, THIRD, STRANGER = FLEET.addresses
WPA2, WPA3 = "wpa2_personal", "wpa3_personal"


@cache
def preambles(address):
    return FLEET.preambles(FLEET.addresses.index(address), 6)


def said(*rows, capture_id="one"):
    """Each row is an address, with the `role`, `ssid` and `security` of six frames."""
    table = pd.DataFrame(rows, columns=["address", "role", "ssid", "security"])
    table = table.loc[table.index.repeat(6)].reset_index(drop=True)
    frames = np.concatenate([preambles(row[0]) for row in rows])
    dataset = dataset_of(frames, table.pop("address"), capture_id)
    return replace(dataset, table=dataset.table.assign(**table))


def access_point(address, ssid="office", security=WPA2):
    return address, "access_point", ssid, security


def client(address):
    return address, "client", "", ""


@cache
def model_of(*rows):
    return rffi.train(said(*rows))


def imitated(model, address, ssid="office", security=WPA2, partners=()):
    return [each.guarded for each in Policy(model, partners).offences(address, ssid, security)]


@pytest.mark.parametrize(
    "name",
    [
        *(
            "Home Office",
            "home office",
            "HOME OFFICE",
            "HomeOffice",
            " Home  Office ",
            "Home 0ffice",
        ),
        *("Horne Office", "H\u043eme Office", "Home O\ufb03ce", "Hôme Office", "\uff28ome Office"),
        *(f"Home Office{blank}" for blank in "\0\t\xa0\u200b\u202e\u2800\u3164\ufe0f"),
    ],
)
def test_a_look_alike_is_a_twin(name):
    model = model_of(access_point(OWNER, "Home Office"))
    assert imitated(model, STRANGER, ssid_text(name.encode())) == [b"Home Office"]


@pytest.mark.parametrize("name", ["Home Office 2", "Home", "Dome Office", "", r"\x20", r"\xff"])
def test_another_name_is_a_neighbour(name):
    assert imitated(model_of(access_point(OWNER, "Home Office")), STRANGER, name) == []


def test_names_that_are_not_utf_8_are_told_apart():
    ours, theirs = (ssid_text(name.encode("gbk")) for name in ("办公室-5G", "邻居家-5G"))
    model = model_of(access_point(OWNER, ours))
    assert imitated(model, STRANGER, ours) and not imitated(model, STRANGER, theirs)


def test_any_bytes_look_like_themselves_with_a_space():
    rng = np.random.default_rng(0)
    for ssid in (rng.bytes(rng.integers(32)) for _ in range(300)):
        assert skeletons(ssid) & skeletons(ssid + b" ")


def test_two_enrolled_names_may_look_alike():
    model = model_of(access_point(OWNER), access_point(OTHER, "Office"))
    assert not imitated(model, OWNER) and not imitated(model, OTHER, "Office")
    assert imitated(model, OTHER) == [b"office"]


@pytest.mark.parametrize(
    ("enrolled", "now", "is_twin"),
    [
        *((WPA2, weaker, True) for weaker in ("open", "wep", "owe", "wpa", f"wpa {WPA2}")),
        ("wpa2_enterprise", WPA3, True),
        (WPA3, f"{WPA2} {WPA3}", True),
        (f"{WPA2} {WPA3}", WPA2, True),
        (f"{WPA2} {WPA3}", WPA3, False),
        (WPA2, f"{WPA2} {WPA3}", False),
        (WPA2, f"{WPA2} other", False),
        ("open", WPA2, False),
    ],
)
def test_an_own_address_may_not_offer_less(enrolled, now, is_twin):
    model = model_of(access_point(OWNER, security=enrolled))
    assert bool(imitated(model, OWNER, security=now)) == is_twin
    assert bool(imitated(model, OWNER, security=now, partners=[(OWNER, b"office")])) == is_twin


def test_an_address_may_offer_whatever_it_was_enrolled_with():
    model = model_of(access_point(OWNER), access_point(OWNER, security=WPA3))
    assert [imitated(model, OWNER, security=s) for s in (WPA2, WPA3, "wpa")] == [
        [],
        [],
        [b"office"],
    ]


def test_a_client_or_a_printer_may_not_announce_the_network():
    printer = client(THIRD), access_point(THIRD, "DIRECT-")
    policy = Policy(model_of(access_point(OWNER), client(OTHER), *printer))
    assert "as a client" in policy.offences(OTHER, "office", WPA2)[0].reason
    assert policy.offences(THIRD, "office", WPA2)
    assert not policy.unknown and list(policy.owners) == [b"office"]
    assert not policy.offences(STRANGER, "DIRECT-", "open")


def test_each_network_of_a_multiple_bssid_element_counts():
    model = model_of(access_point(OWNER, "office||guests", f"{WPA2}|{WPA2}|open"))
    assert model.networks[["ssid", "security"]].to_numpy().tolist() == [
        ["guests", "open"],
        ["office", WPA2],
    ]
    assert imitated(model, STRANGER, "cafe|guests|Guests", "open|open|open") == [b"guests"]
    assert imitated(model, OWNER, "guests|office", "open|open") == [b"office"]
    assert not imitated(model, STRANGER, "cafe|", "open|open")


def test_a_hidden_ssid_is_guarded_by_its_probe_responses():
    model = model_of(access_point(OWNER, ""), access_point(OWNER), access_point(OTHER, ""))
    assert Policy(model).unknown == {OTHER}
    assert imitated(model, STRANGER) and not imitated(model, STRANGER, "")
    assert not imitated(model, OWNER, "") and not imitated(model, OTHER)


@pytest.mark.parametrize("flaw", ["bad_fcs", "foreign"])
def test_a_corrupt_or_foreign_row_enrols_no_network(flaw):
    dataset = said(access_point(OWNER), access_point(OWNER, "offica", "open"))
    dataset.table.loc[6:, "flaws"] = flaw
    assert rffi.train(dataset).networks["ssid"].tolist() == ["office"]


def test_networks_outlast_the_edits_of_a_model():
    model = model_of(access_point(OWNER), access_point(OTHER), access_point(THIRD, "lab"))
    rffi.save_model(model.renamed(OWNER, "lobby").renamed(OTHER, STRANGER).without(THIRD), "model")
    model = rffi.load_model("model")
    assert model.networks[["label", "address", "ssid"]].to_numpy().tolist() == [
        [STRANGER, STRANGER, "office"],
        ["lobby", OWNER, "office"],
    ]
    assert imitated(model, OTHER) and not imitated(model, OTHER, "lab")


def test_a_further_capture_adds_networks_and_may_show_that_a_client_is_more():
    model = model_of(access_point(OWNER), client(OTHER)).renamed(OWNER, "lobby")
    model = model.extended(said(access_point(OWNER, "lab"), access_point(OTHER), capture_id="two"))
    assert model.networks[["label", "role", "ssid"]].to_numpy().tolist() == [
        [OTHER, "access_point", "office"],
        ["lobby", "access_point", "lab"],
        ["lobby", "access_point", "office"],
    ]
    assert not imitated(model, OTHER)


def test_adding_to_a_model_without_networks_makes_no_twins_of_its_radios():
    first, added = model_of((OWNER, "", "", "")), said(access_point(OTHER), capture_id="two")
    assert imitated(first.extended(added), OWNER)
    model = Model(first.feature_set.name, first.enrolment, first.settings).extended(added)
    assert imitated(model, STRANGER) and not imitated(model, OWNER)


def test_a_partner_may_announce_what_the_roster_gives_it():
    Path("roster.csv").write_text(
        f"SSID,BSSID\noffice | Lab,{STRANGER}\ncorp\\net,{STRANGER}\n\\x20a\\x7cb,{STRANGER}\n"
    )
    (entry,) = read_roster(Path("roster.csv"))
    assert entry.ssids == (b"office", b"Lab", b"corp\\net", b" a|b")
    model = model_of(access_point(OWNER, "office|lab|guests", f"{WPA2}|{WPA2}|{WPA2}"))
    partners = [(STRANGER, ssid) for ssid in entry.ssids]
    allowed = [
        name
        for name in ("office", "Office", "Lab", "lab", "guests")
        if not imitated(model, STRANGER, name, partners=partners)
    ]
    assert allowed == ["office", "Lab"]
    assert imitated(model, OTHER, partners=partners)


def test_a_roster_s_ssid_must_fit_a_beacon():
    Path("roster.csv").write_text(f"address,ssid\n{STRANGER},{'ü' * 17}\n")
    with pytest.raises(RffiError, match=r"roster.csv, line 2: .* 32 bytes"):
        read_roster(Path("roster.csv"))
