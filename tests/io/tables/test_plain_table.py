"""Reading the numbers directly gives what reading every cell as text does."""

import random

import pandas as pd
import pytest

import pybridge as pb
from pybridge.io.tables import api, delimited, plain_table, typed_blocks
from pybridge.io.tables.delimited import open_delimited

ODD = [
    *("", " ", "NA", " NA", "NAN", "N/A", "#DIV/0!", "007", "-01", " 05", "+5", "0x1F", "-0"),
    *("1e3", "inf", "1.0", "1,5", "1,234", "1.234", "1234567890123456", "−1.5", "<5", "TRUE"),
    *("2020-01-05", "08:00", "'-5", "e\u0301", "Total", "Note:", 'a"b', "a\nb", "(mg)"),
    *(
        ".",
        " .",
        "-",
        "nan",
        "-0.0",
        "-007",
        "a, b",
        "a; b",
        " x ",
        "\u00a0",
        "a\rb",
        "\0",
        "1 234",
    ),
]


def awkward_text(rng):
    separator, mark = rng.choice([",.", ",.", ";,", ";.", "\t.", "\t,"])
    kinds = [
        lambda: str(rng.randint(-9, 99)),
        lambda: str(rng.randint(0, 1)),
        lambda: f"{rng.gauss(50, 30):.2f}".replace(".", mark),
        lambda: f"{rng.gauss(5, 1):.3f}".replace(".", mark),
        lambda: f"{rng.randint(0, 200):03}",
        lambda: rng.choice([repr(rng.gauss(0, 1e-4)), "", "NULL"]).replace(".", mark),
        lambda: rng.choice(["a", "ward 01", "NA", ""]),
    ]
    n, width = rng.choice([3, 20, 90, 200]), rng.randint(1, 5)
    columns = [[kind() for _ in range(n)] for kind in rng.choices(kinds, k=width)]
    rows = [list(row) for row in zip(*columns, strict=True)]
    while rng.random() < 0.65:
        rows[rng.choice([0, -1, rng.randrange(n)])][rng.randrange(width)] = rng.choice(ODD)
    if rng.random() < 0.2:
        row = [rng.choice(["", "Source: a registry"]), *[""] * (width - 1)]
        rows.insert(rng.choice([n, n // 2]), row)
    table = pd.DataFrame(rows).add_prefix("v")
    ending = rng.choice(["\n", "\r\n"])
    return table.to_csv(sep=separator, index=False, lineterminator=ending, quoting=rng.randrange(2))


def outcome(path, **options):
    try:
        table = api.read_table(path, **options)
        return [(name, c.dtype, repr(c.tolist())) for name, c in table.items()]
    except pb.InputError as error:
        return str(error)


@pytest.mark.parametrize("block_bytes", [150, typed_blocks.BLOCK_BYTES])
def test_awkward_files_give_the_same_table_or_refusal(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(typed_blocks, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(typed_blocks, "BLOCK_BYTES_PER_COLUMN", 1)
    monkeypatch.setattr(typed_blocks, "PIECE_BYTES", block_bytes // 4)
    monkeypatch.setattr(typed_blocks.pa, "cpu_count", lambda: 2)
    monkeypatch.setattr(delimited, "MIB", block_bytes)  # A longer file is not held whole.
    monkeypatch.setattr(plain_table, "MIN_RUN", 2)
    rng, path = random.Random(block_bytes), tmp_path / "cohort.csv"
    for _ in range(120):
        path.write_bytes(awkward_text(rng).encode())
        with monkeypatch.context() as as_text:
            as_text.setattr(api, "plain_table", lambda *_: None)
            as_text.setattr(delimited.Delimited, "_has_sound_quotes", lambda _: False)
            expected = outcome(path)
        assert outcome(path) == expected, path.read_text()
        some = outcome(path, is_needed="v2".__eq__)
        if isinstance(expected, list):
            kept = {"v2", *(name for name, *_ in some)}
            assert some == [column for column in expected if column[0] in kept], path.read_text()
        elif "could mean" not in expected:  # A column that is not needed may be ambiguous.
            assert some == expected, path.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "id,age,chol\n007,61,5.25\n012,47,NA\n",
        "id;age;chol\r\n007;61;5,25\r\n012;47;\r\n",
        "id,age,chol\n007,61,5.25\n012,47,\n,,\n,,\n",
        'id,age,chol\n"007\n",61,5.25\n012,47,NA\n',
        'A title\n\n"id","age","chol"\n"007",61,5.25\n"012",47,NA',
    ],
)
def test_usual_files_need_no_reading_as_text(tmp_path, text):
    (path := tmp_path / "cohort.csv").write_bytes(text.encode())
    found = plain_table.plain_table(open_delimited(path, "utf-8"), None)
    expected = pd.DataFrame({"id": ["007", "012"], "age": [61, 47], "chol": [5.25, None]})
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    "late", ["+5", "1" * 22, "1" * 16, "007", " 07", "0x7", "-0", "1e3", "2.5"]
)
@pytest.mark.parametrize("gap", ["", "1"])
def test_one_late_cell_among_integers_means_what_it_does_as_text(tmp_path, monkeypatch, late, gap):
    rows = ["id,x,n", *["01,1.5,3"] * 70, f"02,2.5,{gap}", f"03,2.5,{late}"]
    (path := tmp_path / "cohort.csv").write_text("\n".join(rows))
    found = outcome(path)
    monkeypatch.setattr(api, "plain_table", lambda *_: None)
    assert found == outcome(path)
