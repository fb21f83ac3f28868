"""`pac match` and `pac protect` on files."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import pac

FILES = Path(__file__).parent / "files"
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return "events.csv", "--policy", "policy.yaml"


@pytest.mark.parametrize(
    ("name", "ab", "bc"),
    [
        ("key-named-na", 1, 0),
        ("leading-zero-keys", 1, 0),
        ("tied-rows", 12, 13),
        ("unsorted-rows", 1, 1),
        ("clocks-go-back", 1, 0),
        ("excel-bom-crlf", 1, 0),
        ("window-edge", 1, 0),
        ("every-combination", 4, 0),
    ],
)
def test_match_prints_json_and_nothing_else(cli, name, ab, bc):
    status, out, err = cli(
        "match", FILES / f"{name}.csv", "--policy", FILES / "policy.yaml", "--json"
    )
    assert (status, json.loads(out), err) == (0, {"ab": ab, "bc": bc}, "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            (FILES / "impossible-date.csv").read_bytes(),
            "line 3: time '1991-06-31 08:00' is not a date",
        ),
        (
            (FILES / "day-or-month.csv").read_bytes(),
            "line 2: time '05/03/2022 23:40' is not a time",
        ),
        (b"", "the file is empty"),
        (b"key;type;time\nk;A;1\n", "no commas"),
        (b"key,type,time\n\nk,A\n", "line 3: 2 cells, but the header has 3"),
        (b"key,type,time,Time\n", "'time' appears twice"),
        (b'key,type,time\nk,"A,1\nk,B,2\n', "not valid CSV"),
        (b"key,type,time\nk,caf\xe9,1\n", "line 2: not UTF-8"),
        ("key,type,time\n".encode("utf-16-le"), "NUL bytes"),
    ],
)
def test_a_bad_file_is_exit_2_with_its_place(cli, tmp_path, content, message):
    (tmp_path / "in.csv").write_bytes(content)
    status, out, err = cli("match", tmp_path / "in.csv", "--policy", FILES / "policy.yaml")
    assert (status, out) == (2, "")
    assert "in.csv" in err
    assert message in err


def test_protect_writes_the_release_and_reports_on_stderr(cli, example):
    status, out, err = cli("protect", *example, "-o", "out.csv")
    assert (status, out) == (0, "")
    assert "qos 1.000, exposed 0, withheld 0" in err
    counts = json.loads(cli("match", "out.csv", *example[1:], "--json")[1])
    assert counts == {"recovery": 1, "routine": 1, "binge": 0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "./events.csv"], "would overwrite events.csv"),
        (["-o", "policy.yaml"], "would overwrite policy.yaml"),
        (["-o", "events.csv/out.csv"], "cannot write"),
        (["-o", "."], "cannot write"),
        (["-o", "out.xlsx"], "only CSV"),
        (["--mechanism", "reorder-grpah"], "did you mean 'reorder-graph'?"),
        (["--mechanism", "no_such_module:build"], "cannot load"),
        (["--mechanism", "json:dumps"], "no mechanism"),
        (["--epsilon", "5"], "needs a unit"),
        (["--delay", "soon"], "not a delay"),
        (["--keep", "idd"], "did you mean 'id'?"),
        (["--param", "retries"], "NAME=VALUE"),
        (["--param", "retries=-1"], "from 0 up"),
        (["--history", "none.csv"], "none.csv: No such file"),
        (["--unresolved", "maybe"], "maybe"),
    ],
)
def test_bad_options_are_exit_2_and_change_no_file(cli, example, options, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = cli("protect", *example, "-o", "out.csv", *options)
    assert status == 2
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_shifting_needs_an_epsilon(cli, tmp_path):
    arguments = FILES / "tied-rows.csv", "--policy", FILES / "policy.yaml", "-o", tmp_path / "out"
    assert cli("protect", *arguments)[2].startswith("suppress-window released")
    assert "needs an epsilon" in cli("protect", *arguments, "--mechanism", "reorder-ilp")[2]


def test_a_plug_in_that_breaks_epsilon_is_exit_1_and_writes_nothing(cli, example, monkeypatch):
    Path("rogue.py").write_text(
        "import pac\n"
        "build = pac.Mechanism(build=lambda p, h: lambda s: pac.Edit(at={s.open[0].id: 0}))\n"
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    status, _, err = cli("protect", *example, "-o", "out.csv", "--mechanism", "rogue:build")
    assert (status, Path("out.csv").exists()) == (1, False)
    assert "broke a rule" in err


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(path, text, **options):
        path.write_bytes(text[:3].encode())
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(pac.InputError, match="No space left"):
        pac.write(pd.DataFrame({"cell": ["new"]}), tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


def test_cells_come_back_as_they_were_typed(tmp_path):
    cells = ["007", "NA", " a ", 'say "hi"', "one, two", "two\nlines", "back\rto", "", "1e5"]
    pac.write(pd.DataFrame({"key": "k", "cell": cells}), tmp_path / "cells.csv")
    assert pac.read(tmp_path / "cells.csv")["cell"].tolist() == cells


def test_match_warns_of_a_type_that_never_occurs(cli, example):
    Path("policy.yaml").write_text(Path("policy.yaml").read_text().replace("high,", "hihg,"))
    status, _, err = cli("match", *example)
    assert status == 0
    assert "'binge' hides nothing; did you mean 'glucose high'?" in err
