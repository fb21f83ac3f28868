"""`pac stream --state`: the same bytes after any crash, and what it refuses."""

import errno
import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import yaml
from streams import POLICY, as_lines, events, parsed

import pac
from pac.cli.main import main
from pac.live.pipe import lines, safepoint, sinks
from pac.live.pipe.safepoint import Safepoints

COMMAND = ["stream", "--policy", "policy.yaml", "--input", "in", "--output", "out", "--state", "s"]
RANDOM = ["--history", "history.jsonl", "--lateness", "4", "--keep", "n"]
pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Write a stream with late and broken lines, and take a safepoint every few dozen lines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lines, "_CHUNK", 700)
    monkeypatch.setattr(safepoint, "INTERVAL", 0.005)
    monkeypatch.setattr(safepoint, "SHARE", 0.5)
    Path("policy.yaml").write_text(yaml.safe_dump(POLICY))
    Path("history.jsonl").write_bytes(as_lines(events(500, seed=1)))
    Path("in").write_bytes(as_lines(events(6_000, disorder=6)).replace(b"00}\n", b"00\n"))


def outcome():
    return Path("out").read_bytes(), Path("s/pac-rejects.jsonl").read_bytes()


def start_afresh():
    shutil.rmtree("s")
    Path("out").unlink()


def forked(*arguments, before=lambda: None):
    """Run the command in a fork. Its modules are loaded, so a kill lands in the run itself."""
    if pid := os.fork():
        return pid
    status = 70
    try:
        before()
        sys.argv = ["pac", *COMMAND, *arguments]
        main()
    except SystemExit as stopped:
        status = stopped.code
    finally:
        os._exit(status)


def status_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def size():
    return Path("out").stat().st_size if Path("out").exists() else -1


def killer(number, bytes, pause=0):
    """A thread that signals its own process once the output has a size.

    On a busy machine, a parent that watched the file could sleep through the whole run.
    """

    def kill():
        while size() < bytes:
            time.sleep(0.001)
        time.sleep(pause)
        os.kill(os.getpid(), number)

    return threading.Thread(target=kill, daemon=True)


def wait_for_size(pid, bytes):
    while size() < bytes and not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        time.sleep(0.001)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("mechanism", ["stealth", "reorder-graph", "pattern-dp"])
def test_a_run_that_is_killed_again_and_again_leaves_the_same_bytes(cli, mechanism, number):
    options, draw = [*RANDOM, "--mechanism", mechanism, "--seed", "7"], random.Random(0)
    said = cli(*COMMAND, *options)[2]
    expected, seen, stops = outcome(), b"", 0
    start_afresh()
    for target in sorted(
        draw.sample(range(len(expected[0])), 30 if number == signal.SIGKILL else 8)
    ):
        kill = killer(number, target if draw.random() < 0.8 else 0, draw.random() / 100)
        pid = forked(*options, before=kill.start)
        assert status_of(pid) in (0, -number)
        # What a reader has seen is never taken back.
        now = Path("out").read_bytes() if size() > 0 else b""
        assert now.startswith(seen)
        if len(seen) < len(now) < len(expected[0]):
            stops += 1
        seen = now
    status, _, resumed = cli(*COMMAND, *options)
    assert (status, outcome()) == (0, expected)
    assert resumed.split("Confidential")[1] == said.split("Confidential")[1]
    assert stops >= 3
    assert {path.name for path in Path("s").iterdir()} == {"safepoint.json", "pac-rejects.jsonl"}


def test_without_a_seed_the_drawn_one_is_kept_where_only_the_owner_reads_it(cli, monkeypatch):
    monkeypatch.setattr(safepoint, "INTERVAL", 1000)
    cli(*COMMAND, *RANDOM)
    start_afresh()
    status_of(forked(*RANDOM, before=killer(signal.SIGKILL, 20_000).start))
    monkeypatch.setattr("pac.live.filter.fresh_seed", lambda: 1)
    assert cli(*COMMAND, *RANDOM)[0] == 0
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (Path("s"), *Path("s").iterdir())]
    assert modes == [0o700, 0o600, 0o600]
    numbers = [record["n"] for record in parsed(outcome()[0])]
    assert len(numbers) == len(set(numbers))


def test_a_limit_on_file_size_stops_the_run_in_mid_line_and_it_goes_on(cli):
    cli(*COMMAND)
    expected = outcome()
    start_afresh()
    for most in 100, 1_000, 5_003, 60_001, len(expected[0]) - 1:

        def limit(most=most):
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
            sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115

        assert status_of(forked(before=limit)) == 2
    assert (cli(*COMMAND)[0], outcome()) == (0, expected)


@pytest.mark.parametrize("call", ["write", "fsync"])
def test_a_full_disk_at_any_write_stops_the_run_with_a_message_and_it_goes_on(
    cli, monkeypatch, call
):
    cli(*COMMAND)
    expected, real, draw, failures = outcome(), getattr(os, call), random.Random(0), 0
    start_afresh()

    def full(fd, *data):
        if draw.random() < 0.03:
            if data:
                real(fd, data[0][: draw.randrange(len(data[0]))])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(fd, *data)

    monkeypatch.setattr(safepoint, "INTERVAL", 0)
    monkeypatch.setattr(safepoint, "SHARE", float("inf"))
    monkeypatch.setattr(os, call, full)
    while (result := cli(*COMMAND))[0]:
        assert (result[0], "No space left on device" in result[2]) == (2, True)
        failures += 1
    assert outcome() == expected
    assert failures > 10


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128k", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_is_really_full(cli, small_disk):
    cli(*COMMAND)
    command = [*COMMAND, "--output", small_disk / "out", "--state", small_disk / "s"]
    status, _, said = cli(*command)
    assert (status, "No space left on device" in said) == (2, True)
    subprocess.run(["mount", "-o", "remount,size=2m", small_disk], check=True)
    assert cli(*command)[0] == 0
    assert (small_disk / "out").read_bytes() == outcome()[0]


@pytest.fixture
def crashed(cli, monkeypatch):
    """Crash a run one byte before the end of its last flush, and return the complete output."""
    Path("in").write_bytes(as_lines(events(300)))
    cli(*COMMAND)
    whole, write = Path("out").read_bytes(), sinks.Sink.write

    def cut(self, data):
        if self.position.offset + len(data) == len(whole):
            write(self, data[:-1])
            raise pac.InputError("crash")
        return write(self, data)

    start_afresh()
    with monkeypatch.context() as patched:
        patched.setattr(sinks.Sink, "write", cut)
        assert cli(*COMMAND)[0] == 2
    return whole


def test_a_finished_run_repeats_nothing_and_takes_up_what_was_appended(cli, crashed):
    last = events(300)[-1]["time"]
    more = [{"key": f"k{n}", "type": "B", "time": last + 9} for n in range(12)]
    with Path("in").open("ab") as file:
        file.write(as_lines(more))
    for _ in range(2):
        assert cli(*COMMAND)[0] == 0
        out = Path("out").read_bytes()
        assert out.startswith(crashed)
        assert out.count(b"\n") == crashed.count(b"\n") + len(more)
    assert pac.verify(pd.DataFrame(parsed(out)), POLICY).ok


def test_a_file_that_is_followed_as_it_grows_gives_the_bytes_of_the_whole(cli):
    cli(*COMMAND)
    expected, whole = outcome(), Path("in").read_bytes()
    start_afresh()
    Path("in").write_bytes(b"")
    with Path("in").open("ab", buffering=0) as spool:
        for part, number in enumerate([signal.SIGTERM, signal.SIGKILL] * 2):
            pid = forked("--follow")
            for piece in 2 * part, 2 * part + 1:
                before = max(0, size())
                spool.write(whole[piece * len(whole) // 8 : (piece + 1) * len(whole) // 8])
                wait_for_size(pid, before + 1)
                time.sleep(0.2)
            os.kill(pid, number)
            assert status_of(pid) == (0 if number == signal.SIGTERM else -number)
    assert (cli(*COMMAND)[0], outcome()) == (0, expected)


def test_a_last_line_that_is_still_being_written_is_left_for_the_next_run(cli):
    whole = as_lines({"type": "C", "time": time} for time in (1, 2))
    for data in whole[:-9], whole[:-1], whole:
        Path("in").write_bytes(data)
        assert cli(*COMMAND)[0] == 0
    assert Path("out").read_bytes() == whole


def test_zeros_after_a_power_cut_are_written_anew(cli, crashed):
    Path("out").write_bytes(crashed[:-50] + bytes(40))
    assert (cli(*COMMAND)[0], Path("out").read_bytes()) == (0, crashed)


def edit(name, old, new, last=False):
    def change():
        head, _, tail = (bytes.rpartition if last else bytes.partition)(
            Path(name).read_bytes(), old
        )
        Path(name).write_bytes(head + new + tail)

    return change


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (edit("policy.yaml", b"WITHIN 10", b"WITHIN 11"), [], "another policy"),
        (None, ["--epsilon", "9"], "another policy"),
        (None, ["--mechanism", "gate-only"], "another mechanism"),
        (None, ["--seed", "3"], "another seed"),
        (None, ["--delay", "0"], "another delay"),
        (None, ["--lateness", "1"], "another lateness"),
        (None, ["--keep-all"], "another choice of fields"),
        (None, ["--history", "history.jsonl", "--mechanism", "optimal"], "another history"),
        (edit("in", b'"A"', b'"B"'), [], "does not begin as the input did"),
        (edit("out", b'"A"', b'"B"'), [], "is not the output"),
        (edit("out", b"time", b"Time", last=True), [], "holds other events"),
        (edit("out", b"}", b"}\n{}\n", last=True), [], "holds other events"),
        (edit("s/safepoint.json", b'"format": 2', b'"format": 4'), [], "has the format 4"),
        (edit("s/safepoint.json", b'"line": 3', b'"line": 4'), [], "is damaged"),
        (lambda: Path("s/safepoint.json").write_text(""), [], "is damaged"),
        (lambda: shutil.rmtree("s"), [], "is not empty, and there is no state"),
    ],
)
def test_it_refuses_to_go_on_after_a_change(cli, crashed, change, arguments, message):
    if change:
        change()
    before = Path("out").read_bytes()
    status, _, said = cli(*COMMAND, *arguments)
    assert (status, Path("out").read_bytes()) == (2, before)
    assert message in said


def test_a_second_run_is_kept_out(cli):
    with closing(Safepoints(Path("s"))):
        status, _, said = cli(*COMMAND)
    assert (status, "another run is using s" in said) == (2, True)
