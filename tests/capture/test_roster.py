import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from captures import A, B, C, capture, column, record_scene, records, rows
from rffi.address import parse_address
from rffi.dataset import roster
from rffi.errors import RffiError


def read(text):
    Path("roster.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(e.address, e.number, e.name) for e in roster.read_roster(Path("roster.csv"))]


def numbers(folder="data"):
    return {row["MAC_address"]: int(row["Device Number"]) for row in rows(folder)}


@pytest.mark.parametrize(
    "text",
    [
        f"address,name,number\n{A},left,7\n{B},right,3\n",
        f"\ufeffMAC addresses;;\r\n\r\nDevice Number;Name;MAC_address\r\n7;left;{A}\r\n3;right;{B}",
        "No.\tMAC\tDevice\n7.0\t24-D7-EB-00-00-0A\tleft\n\t\t\n3.0\t24d7.eb00.000b\t right \n",
        f"# bench 2\n7,{A},left\n# 8,{C},broken\n3,{B},right\n",
        f"Station (WLAN),Name,No\n{A},left,7E+00\n{B},right,3\n",
        f"id,mac address,label,count\n7,{A},left,1000\n3,{B},right,0\n",
    ],
)
def test_a_roster_as_people_save_it(text):
    assert read(text) == [(A, 7, "left"), (B, 3, "right")]


@pytest.mark.parametrize(
    "text", [f"{A},0\n{B},1000\n{A.upper()},0\n", f"{A}\n{B}", f"MAC\n{A}\n{B}"]
)
def test_smorffis_counts_are_not_device_numbers(text):
    assert read(text) == [(A, None, ""), (B, None, "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no MAC address"),
        ("address,name\n", "lists no device"),
        (f"{A}\n24:d7:eb:00:00\n", "line 2: '24:d7:eb:00:00' is not a MAC address"),
        (f"24:d7:eb:00:00:0g\n{B}\n", "line 1: '24:d7:eb:00:00:0g' is not a MAC address"),
        (f"address,number\n{A},one\n", "line 2: the device number 'one'"),
        (f"address,number\n{A},1\n{A},2\n", f"line 3: {A} stands above with another number"),
        (f"number,address\n#REF!,{A}\n", "line 2: the device number '#REF!'"),
        (f"number;address\n1.000;{A}\n", "line 2: the device number '1.000'"),
        (f"{A}\n" * 100_001, "more than the limit of 100,000"),
    ],
    ids=range(9),
)
def test_a_bad_roster_is_explained(text, message):
    with pytest.raises(RffiError, match=f"roster.csv.*{re.escape(message)}"):
        read(text)


PIECES = [A, B, "address", "name", "number", "id", "#", "7", "1e9", '"', "\0", "é", *",;\t\n\r "]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3), max_size=30))
def test_any_bytes_give_a_roster_or_a_plain_error(pieces):
    try:
        entries = read(b"".join(pieces))
    except RffiError as error:
        assert str(error).startswith("roster.csv")
    else:
        assert entries
        assert all(parse_address(a) == a and name.isprintable() for a, _, name in entries)


def test_the_run_ends_when_every_device_is_full_with_its_first_frames(capsys):
    _, starts = record_scene("air.cf32", [C, A, B, A] * 2000, rate_mbps=54)
    read(f"{B}\n{A}\n")
    capture("--input air.cf32 --output data --devices roster.csv --count 3")
    assert column(rows("data"), "sample_index") == starts[[1, 2, 3, 5, 6, 10]].tolist()
    assert numbers() == {B: 1, A: 2}
    capture("--input air.cf32 --output data --devices roster.csv --count 3")
    assert "Every listed device has its 3 rows" in capsys.readouterr().out


def test_numbers_stay_when_the_roster_changes_and_stragglers_are_listed(capsys):
    record_scene("air.cf32", [A, B, B, C])
    read(f"{A}\n{B}\n")
    capture("--input air.cf32 --output data --devices roster.csv --count 2")
    assert re.search(f"Fell short: 1 of 2.*\n +1  {A}  1 of 2 rows", capsys.readouterr().out)
    assert records("data")[0]["fell_short"] == [A]
    read(f"{C}\n{B}\n{A}\n")
    capture("--input air.cf32 --output data --devices roster.csv")
    assert numbers() == {A: 1, B: 2, C: 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [(f"5,{A}\n", f"{A} is device 1 in data, not 5"), (f"1,{B}\n", f"device 1 is already {A}")],
)
def test_a_roster_that_contradicts_the_folder_is_refused(text, message):
    record_scene("air.cf32", [A])
    capture("--input air.cf32 --output data")
    read(text)
    with pytest.raises(SystemExit, match=f"roster.csv, line 1: {message}"):
        capture("--input air.cf32 --output data --devices roster.csv")
