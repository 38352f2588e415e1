import csv
import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import rffi.kernels
from dataset_files import noise
from rffi.dataset.cells import read_preambles
from rffi.dataset.writer import format_header, format_rows

any_float32 = st.floats(width=32, allow_nan=False, allow_infinity=False)


def read(cell):
    preambles, faults = read_preambles(pa.array([cell]))
    return faults.get(0, preambles[0])


def written(preamble):
    return format_rows({"preamble": preamble[None]}).decode().strip('"\n')


@given(arrays(np.float32, 576, elements=any_float32))
def test_every_float32_reads_back_bit_for_bit(values):
    cell = written(values.view(np.complex64))
    assert read(cell).tobytes() == values.tobytes()
    by_python = np.array([complex(sample) for sample in cell[1:-1].split()], np.complex64)
    np.testing.assert_array_equal(by_python, values.view(np.complex64))


def test_floats_have_their_shortest_text():
    rng = np.random.default_rng(0)
    sizes = 10.0 ** rng.integers(-14, 4, 20_000)
    round_ones = rng.integers(1, 10 ** rng.integers(1, 8, len(sizes))) / 1e7
    values = np.r_[sizes * rng.uniform(-9, 9, len(sizes)), sizes * round_ones].astype(np.float32)
    expected = [
        min(
            np.format_float_positional(value, trim="-"),
            np.format_float_scientific(value, trim="-"),
            key=len,
        )
        for value in values
    ]
    assert format_rows({"value": values}).decode().split() == expected


def test_random_bit_patterns_read_back():
    values = np.random.default_rng(0).integers(0, 2**32, (200, 576), np.uint32).view(np.float32)
    values[~np.isfinite(values)] = -0.0
    cells = format_rows({"preamble": values.view(np.complex64)}).decode().replace('"', "")
    preambles, faults = read_preambles(pa.array(cells.splitlines()))
    assert not faults
    assert preambles.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    "spell",
    [
        str,
        repr,
        lambda x: str(x.tolist()),
        lambda x: str(list(x)),
        lambda x: str(x.astype(complex)).replace("\n", "\r\n"),
        lambda x: "[" + ", ".join(f"np.complex64({v:.9g})" for v in x) + "]",
        lambda x: "[" + ";".join(f"{v.real:.9g}{v.imag:+.9g}i" for v in x) + "]",
        lambda x: "   ".join(f"{v.real:.9E} {'+-'[int(v.imag < 0)]} {abs(v.imag):.9E}i" for v in x),
    ],
)
def test_other_programs_spellings(spell):
    preamble = noise(1)[0]
    preamble[:3] = [0, 0.25, 1e-5j]
    np.testing.assert_allclose(read(spell(preamble)), preamble, atol=1e-8)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("[1+2j 1+2j", "289 samples"),
        ("[", "287 samples"),
        ("[0.5 0.25j", "at '0.5 0.25j"),
        ("[0.5 ", "at '0.5 "),
        ("[0,5+0,25j", "at '0,5"),
        ("[1+2j3+4j", "at '3+4j"),
        ("[nan+0j", "finite"),
        ("[1+infj", "finite"),
        ("[1e39+0j", "finite"),
        ("[1+-2j", "finite"),
        ("[1+2j ...", "shortened"),
    ],
)
def test_nothing_is_guessed(start, cause):
    assert cause in read(start + " 3+4j" * 287 + "]")


REAL = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
SAMPLE = rf"[-+]?{REAL} *[-+] *{REAL}j"


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from(["1", "25", ".", "e", "+", "-", "j", " ", "1+2j", "-.5 -1.j"]), max_size=7
    )
)
def test_the_parser_agrees_with_a_regular_expression(pieces):
    text = "".join(pieces)
    expected = None
    if re.fullmatch(rf" *{SAMPLE} *", text):
        with np.errstate(over="ignore"):
            expected = np.complex64(complex(text.replace(" ", "")))
    result = read(f"[{text}{' 3+4j' * 287}]")
    if expected is not None and np.isfinite(expected):
        assert result[0] == expected
    else:
        assert isinstance(result, str)


def test_damaged_cells_under_the_sanitizers(tmp_path):
    source, program = Path(__file__).with_name("fuzz_sample_cells.cc"), tmp_path / "fuzz"
    flags = ["-std=c++17", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    headers = Path(rffi.kernels.__file__).parent
    subprocess.run(["g++", *flags, f"-I{headers}", source, "-o", program], check=True)
    accepted = int(subprocess.check_output([program, "300000"]))
    assert 50_000 < accepted < 250_000


def test_text_stays_text():
    texts = ["=1+1", "@cmd", 'a "b", c', "two\nlines", None]
    columns = {"name, first": np.array(texts, object), "n": np.ma.masked_equal([1, -2, 3, 4, 0], 0)}
    rows = list(csv.reader(io.StringIO((format_header(columns) + format_rows(columns)).decode())))
    assert rows == [
        ["name, first", "n"],
        ["'=1+1", "1"],
        ["'@cmd", "-2"],
        ['a "b", c', "3"],
        ["two lines", "4"],
        ["", ""],
    ]
