import pytest
from hypothesis import given
from hypothesis import strategies as st

from rffi.address import format_address, parse_address
from rffi.errors import RffiError


@pytest.mark.parametrize(
    "text",
    [
        "24:D7:EB:08:C7:E8",
        " 24-d7-eb-08-c7-e8 ",
        "24_d7_eb_08_c7_e8",
        "24d7.eb08.c7e8",
        "24D7EB08C7E8",
        "24 d7 eb 08 c7 e8",
        "24d7eb-08c7e8",
        "0x24d7eb08c7e8",
        "24:d7:eb:8:c7:e8",
    ],
)
def test_usual_spellings(text):
    assert parse_address(text) == "24:d7:eb:08:c7:e8"


@pytest.mark.parametrize(
    "text", ["", "24:d7:eb:08:c7", "24:d7:eb:08:c7:e8:00", "24:d7:eb:08:c7:g8", "2.4E+11"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(RffiError, match="not a MAC address"):
        parse_address(text)


@given(st.integers(0, 2**48 - 1))
def test_a_number_and_its_digits_agree(value):
    assert format_address(value) == parse_address(f"{value:012X}")
