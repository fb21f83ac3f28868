"""A wheel, and an install from a git URL, both run `pac` outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest
from project import copy_package

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def call(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    return copy_package(tmp_path / "source")


def wheel(source):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "../dist", cwd=source)
    return next(source.parent.glob("dist/*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = (
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    )
    for command in ["init"], ["add", "."], ["commit", "--message", "Test"]:
        call(*git, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_is_whole(package, source, tmp_path):
    # The new environment borrows this one's packages, but not its editable install: the .pth
    # files of a borrowed folder are not read.
    home = tmp_path / "env"
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/python*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python, pac = home / "bin/python", home / "bin/pac"
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"
    call(python, "-m", "pip", "install", *offline, package(source), cwd=tmp_path)
    shutil.rmtree(source)

    modules = []
    for folder, name in ("pac", "pac"), ("baselines", "pac_baselines"):
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                installed = Path(name) / path.relative_to(ROOT / folder)
                assert (site / installed).is_file()
                modules += [".".join(installed.with_suffix("").parts)] * (path.suffix == ".py")
    if not find_spec("pyspark"):
        modules = [name for name in modules if "spark" not in name.split(".")[:-1]]
    where = call(python, "-c", f"import {', '.join(modules)}; print(pac.__file__)", cwd=tmp_path)
    assert where.startswith(str(site))

    policy = "--policy", ROOT / "examples/policy.yaml"
    events = ROOT / "examples/events.csv"
    call(
        pac,
        "protect",
        events,
        *policy,
        "-o",
        "out.csv",
        "--mechanism",
        "suppress-hybrid",
        cwd=tmp_path,
    )
    assert json.loads(call(pac, "match", "out.csv", *policy, "--json", cwd=tmp_path))["binge"] == 0
