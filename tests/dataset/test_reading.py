import csv
import io
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rffi
from dataset_files import A, B, capture_text, load_quietly, noise, published_table, write_capture
from rffi.dataset import csv_cells, limits
from rffi.dataset.csv_text import Row, read_rows
from rffi.errors import RffiError

PREAMBLES = noise(4)
OURS = capture_text(A, PREAMBLES).decode()
PUBLISHED = published_table(A, PREAMBLES).to_csv(index=False)


def load_text(folder, text, name="device.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_quietly(folder / name, **options)


def resave(text, change=lambda rows: rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
    return out.getvalue()


def test_our_file_reads_back_exactly(tmp_path):
    dataset = load_text(tmp_path, OURS)
    assert dataset.preambles.tobytes() == PREAMBLES.tobytes()
    assert dataset.table.iloc[3].drop("file").replace("", None).dropna().to_dict() == {
        "label": A,
        "mac_address": A,
        "capture_id": "c1",
        "device_number": 1,
        "sample_index": 3000,
        "time_s": 0.375,
        "snr_db": 25.5,
        "rate_mbps": 6,
    }


def test_the_real_rows_lie_on_the_receivers_grid(outside_data):
    dataset = rffi.load_dataset(outside_data / "smorffi")
    assert dataset.table["mac_address"].value_counts().tolist() == [9, 9, 9]
    steps = dataset.preambles.view(np.float32) * 32767
    assert np.abs(steps - steps.round()).max() < 0.05


SAVED_FORMS = {
    "crlf": resave,
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "semicolons": lambda text: resave(text, delimiter=";"),
    "tabs": lambda text: resave(text, delimiter="\t"),
    "all quoted": lambda text: resave(text, quoting=csv.QUOTE_ALL),
    "title": lambda text: "Lab 2, Tuesday\n\n" + resave(text, delimiter=";"),
    "latin-1 title": lambda text: "Büro\n".encode("latin-1") + text.encode(),
    "empty rows": lambda text: resave(
        text, lambda r: [*r[:2], [], [""] * len(r[0]), *r[2:], [" "]]
    ),
    "upper case": lambda text: resave(text, lambda r: [[c.upper() for c in row] for row in r]),
    "pandas index": lambda text: resave(text, lambda r: [[i or "", *x] for i, x in enumerate(r)]),
    "columns reversed": lambda text: resave(text, lambda rows: [row[::-1] for row in rows]),
    "empty columns": lambda text: resave(text, lambda rows: [[*row, "", ""] for row in rows]),
    "separator ends rows": lambda text: resave(text, lambda r: [r[0], *([*x, ""] for x in r[1:])]),
    "blanks after commas": lambda text: text.replace(",", ", "),
    "header repeated": lambda text: resave(text, lambda rows: [*rows[:3], rows[0], *rows[3:]]),
    "no last line break": lambda text: text.rstrip(),
    "address as column name": lambda text: text.replace("MAC_address", A),
    "minus signs": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "matlab": lambda text: text.replace("j", "i"),
}


@pytest.mark.parametrize("text", [OURS, PUBLISHED], ids=["ours", "published"])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(tmp_path, text, form):
    dataset = load_text(tmp_path, SAVED_FORMS[form](text))
    assert dataset.omissions == []
    assert dataset.table["mac_address"].tolist() == dataset.table["label"].tolist() == [A] * 4
    np.testing.assert_allclose(dataset.preambles, PREAMBLES, atol=1e-8)


def test_the_authors_capture_header(tmp_path):
    table = published_table(A, PREAMBLES).drop(columns="Device Number")
    table.insert(1, "frequency offset", 0.1)
    table[["freq_bench", "short_freq", "long_freq"]] = 0.5
    dataset = load_text(tmp_path, table.to_csv(index=False), features="paper")
    expected = rffi.feature_set("paper").transform(PREAMBLES)
    np.testing.assert_allclose(
        dataset.features["paper"]["short_freq"], expected["short_freq"], 1e-4
    )


def test_the_address_may_come_from_the_files_name(tmp_path):
    text = published_table(A, PREAMBLES)[["preamble"]].to_csv(index=False)
    assert set(load_text(tmp_path, text, f"{B}_pre.csv").table["mac_address"]) == {B}
    with pytest.raises(RffiError, match="no `MAC_address` column"):
        load_text(tmp_path, text)


@pytest.mark.parametrize("chunk_bytes", [1 << 24, 1 << 15])
def test_bad_rows_are_named_by_file_and_line(tmp_path, monkeypatch, chunk_bytes):
    monkeypatch.setattr(csv_cells, "_CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 1 << 14)
    preambles = noise(30)
    rows = [published_table(A, [row]).to_csv(index=False, header=False) for row in preambles]
    rows[3] = rows[20] = published_table(A, noise(1, samples=448)).to_csv(index=False, header=False)
    rows[9] = "1,stray\n"
    rows[12] = "\n"
    rows[15] = rows[15].replace(A, "n/a")
    rows[25] = rows[25].replace("j", "k", 1)
    line = np.cumsum([2] + [row.count("\n") for row in rows]).tolist()
    path = tmp_path / "device.csv"
    path.write_text("Device Number,MAC_address,preamble\n" + "".join(rows))

    with pytest.warns(rffi.DatasetWarning, match=rf"device.csv, lines? {line[3]}.*448 samples"):
        dataset = rffi.load_dataset(path)
    causes = {place: o.cause for o in dataset.omissions for place in o.places}
    expected = {3: "448", 20: "448", 9: "2 cells", 15: "'n/a'", 25: "no finite complex number"}
    assert set(causes) == {line[row] for row in expected}
    assert all(words in causes[line[row]] for row, words in expected.items())
    np.testing.assert_allclose(
        dataset.preambles, np.delete(preambles, [*expected, 12], 0), atol=1e-8
    )


NUMBER_LAST = published_table(A, PREAMBLES).assign(snr_db=25.25).to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "whole_without_line_break"),
    [(OURS, True), (PUBLISHED, True), (NUMBER_LAST, False)],
    ids=["ours", "published", "number last"],
)
def test_a_row_cut_anywhere_is_never_read(tmp_path, text, whole_without_line_break):
    start = text.rindex(f"1,{A}")
    after_breaks = [i + 1 for i in range(start, len(text) - 1) if text[i] == "\n"][-2:]
    cuts = {*range(start + 1, start + 25), *range(start + 1, len(text) - 1, 499), *after_breaks}
    for cut in sorted(cuts | {*range(len(text) - 24, len(text) - 1)}):
        dataset = load_text(tmp_path, text[:cut])
        assert len(dataset) == 3, cut
        (omission,) = dataset.omissions
        assert omission.places == (text[:start].count("\n") + 1,)
        assert "cut short" in omission.cause, cut
    assert len(load_text(tmp_path, text[:-1])) == 3 + whole_without_line_break


def test_the_rest_of_a_capture_folder_is_passed_over(tmp_path):
    write_capture(tmp_path, A, PREAMBLES)
    others = {
        "capture_1.json": "{}",
        ".lock": "",
        "frames.csv": f"sample_index,format,mac_address,cfo_hz,snr_db\n0,legacy,{A},1.5,20\n",
        "roster.csv": f"{A},1000\n",
        "verdicts.csv": f"mac_address,best_match,score,verdict\n{A},{A},1,match\n",
        "alerts.csv": "",
        "._device_pre.csv": "\0\5\x16",
    }
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    assert len(rffi.load_dataset(tmp_path)) == 4

    (tmp_path / "24_d7_eb_00_00_0b_pre.csv").write_text("Device Number,MAC_add")
    assert "no whole header" in str(load_quietly(tmp_path).omissions[0])


def test_nested_folders_and_their_zip_agree(tmp_path):
    write_capture(tmp_path / "data" / "a", A, PREAMBLES)
    write_capture(tmp_path / "data" / "b" / "c", B, noise(3, seed=1))
    archive = shutil.make_archive(tmp_path / "download", "zip", tmp_path / "data")
    (tmp_path / "data" / "loop").symlink_to(tmp_path / "data")
    unpacked, zipped = rffi.load_dataset(tmp_path / "data"), rffi.load_dataset(archive)
    assert zipped.table["mac_address"].tolist() == [A] * 4 + [B] * 3
    np.testing.assert_array_equal(unpacked.preambles, zipped.preambles)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", PUBLISHED.split("\n", 1)[1].encode(), "no header"),
        ("a.csv", PUBLISHED.encode("utf-16"), "UTF-8"),
        ("a.csv", b"MAC_address,preamble\n", "no usable rows"),
        ("a.csv", b"MAC_address,preamble,Preamble\n", "2 columns"),
        ("a.csv", b"preamble" + b",x" * 2000 + b"\n", "limit of 1,000 columns"),
        ("a.csv", b"mac,preamble\n" + b"1" * (18 << 20), "longer than the limit"),
        ("a.csv", b"mac,preamble\n" + b"x\n" * 300_000, "more than 200,000"),
        ("a.zip", b"PK\3\4", "not a whole zip"),
        ("a.parquet", b"PAR1", "not a readable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(RffiError, match=f"{name}.*{cause}"):
        load_text(tmp_path, content, name)


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b"mac,preamble\n" + b"\n" * (70 << 20))
    with pytest.raises(RffiError, match="unpacks to 70 MiB"):
        rffi.load_dataset(tmp_path / "bomb.zip")


@settings(max_examples=150)
@given(
    st.sampled_from([OURS, PUBLISHED]),
    st.lists(
        st.tuples(
            st.integers(0, 400) | st.integers(0, 25000),
            st.integers(0, 30),
            st.sampled_from([b"", b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"]", b";", b" "]),
        ),
        max_size=4,
    ),
)
def test_a_damaged_file_gives_rows_or_a_plain_error(tmp_path_factory, text, edits):
    data = bytearray(text.encode())
    for at, length, inserted in edits:
        data[at : at + length] = inserted
    try:
        dataset = load_text(tmp_path_factory.getbasetemp(), bytes(data))
    except RffiError as error:
        assert "device.csv" in str(error)
    else:
        assert len(dataset) == 4 or dataset.omissions
        assert np.isfinite(dataset.preambles).all()


def test_small_tables_keep_their_line_numbers(tmp_path):
    (tmp_path / "roster.csv").write_bytes(
        b'\xef\xbb\xbfLab, 2\r\n\r\nmac; name\r\n;\r\nx; "a;b"\r\n'
    )
    assert read_rows(tmp_path / "roster.csv") == [
        Row(1, ["Lab, 2"]),
        Row(3, ["mac", "name"]),
        Row(5, ["x", "a;b"]),
    ]
