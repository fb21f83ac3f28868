import gc
import random
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from uci_mock import UciMock

from pac.api import mechanism_setup
from pac.cli.main import main
from pac.cli.signals import ENDING
from pac.datasets import online_retail
from pac.flink.jars import FOLDER, jar_files

ROOT = Path(__file__).parents[1]


class Finished(NamedTuple):
    status: int
    out: str
    err: str


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of a test's name. Gzip's hold the time, and workers must agree on names."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    """Spare the garbage collector the thousands of collected tests."""
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """Start with the workflow's tests, so that no core waits for them at the end."""
    items.sort(key=lambda test: (test.path.name != "test_workflow.py", "slow" not in test.keywords))


@pytest.fixture(autouse=True)
def repeatable_default_seeds(monkeypatch):
    """Without a seed, each release still gets another one, but the same in every test run."""
    monkeypatch.setattr(
        mechanism_setup, "secrets", SimpleNamespace(randbits=random.Random(0).getrandbits)
    )


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `pac` in this process, and return its exit status, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pac", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code, *capsys.readouterr())

    handlers = {number: signal.getsignal(number) for number in ENDING}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def real_copy():
    copy = online_retail.find_copy(
        [ROOT / "data/raw", ROOT / "../shared/data", ROOT / "data/cache"]
    )
    return copy.resolve() if copy else pytest.skip("there is no copy of Online Retail here")


@pytest.fixture(scope="session")
def jars():
    if not shutil.which("javac"):
        pytest.skip("no JDK is installed")
    if not all(jar.is_file() for jar in jar_files(ROOT / FOLDER)):
        pytest.skip("Flink's jars are not here; `make jars` fetches them")
    return ROOT / FOLDER


@pytest.fixture
def uci(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with UciMock() as mock:
        yield mock
