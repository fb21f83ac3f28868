"""The tutorial's commands run as they stand, from the wheel and in an empty folder."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from project import ROOT, copy_package, tutorial_steps

pytestmark = pytest.mark.slow


def test_from_pip_install_to_a_figure_and_a_table(tmp_path):
    source, folder, absent = (tmp_path / name for name in ("source", "empty", "absent"))
    copy_package(source)
    folder.mkdir()
    absent.mkdir()
    (absent / "snakemake.py").write_text("raise ImportError('a plain install has no Snakemake')")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    environment = os.environ | {
        "SOURCE": str(next(tmp_path.glob("*.whl"))),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        # The dependencies are borrowed from this environment, so that nothing is downloaded.
        "PYTHONPATH": os.pathsep.join([str(absent), str(Path(pd.__file__).parents[1])]),
        **dict.fromkeys(["PIP_NO_INDEX", "PIP_NO_DEPS", "PIP_IGNORE_INSTALLED"], "1"),
    }
    script = "".join(tutorial_steps()[:-1]) + "python -c 'import pac; print(pac.__file__)'"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-1].startswith(str(folder / ".venv"))
    assert "21 runs to do: about" in done.stdout

    for name in re.findall(r"^\| `(paper/.*?)`", (ROOT / "docs/studies.md").read_text(), re.M):
        assert (folder / name).is_file()
    page = re.search(rb"MediaBox \[ 0 0 ([\d.]+)", (folder / "paper/figures/main.pdf").read_bytes())
    assert float(page[1]) == pytest.approx(3.4 * 72)
    table = (folder / "paper/means.tex").read_text()
    assert all(part in table for part in (r"\toprule", "Ours", "Events lost", r"\mathbf"))
    runs = pd.read_csv(folder / "paper/runs.csv")
    assert set(runs["status"]) == {"ok"}
    assert runs["lost"].tolist() == pytest.approx(100 * (1 - runs["released"] / runs["events"]))
