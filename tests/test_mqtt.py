"""The example pipeline, against a real Mosquitto broker on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml
from streams import as_lines, parsed

import pac

EXAMPLES = Path(__file__).parents[1] / "examples"
POLICY = EXAMPLES / "policy.yaml"
NO_LIMIT = "max_queued_messages 0"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
PROGRAMS = "mosquitto", "mosquitto_sub", "mosquitto_pub"

pytestmark = pytest.mark.skipif(
    not all(shutil.which(program, path=PATH) for program in PROGRAMS),
    reason="Mosquitto is not installed (Debian: mosquitto and mosquitto-clients)",
)


@contextmanager
def running(*command, environment=(), **options):
    env = os.environ | {"PATH": PATH} | dict(environment)
    with subprocess.Popen(command, env=env, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(path, text, count=1):
    deadline = time.monotonic() + 120
    while path.read_text().count(text) < count:
        assert time.monotonic() < deadline, path.read_text()
        time.sleep(0.02)


@pytest.fixture
def setting():
    return ""


@pytest.fixture
def broker(tmp_path, setting):
    """Start a broker with one more line in its config, and yield its port and its log."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    config, log = tmp_path / "broker.conf", tmp_path / "broker.log"
    config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_type all\n{setting}\n")
    with log.open("w") as file, running("mosquitto", "-c", config, stderr=file):
        wait_for(log, " running")
        yield port, log


def client(port, topic):
    return "-h", "127.0.0.1", "-p", port, "-q", "1", "-t", topic


def publish(port, lines):
    command = "mosquitto_pub", *client(port, "sensors/raw"), "-l"
    with running(*command, stdin=subprocess.PIPE) as sensor:
        sensor.communicate(lines, timeout=60)


@pytest.fixture
def example(broker, tmp_path):
    """Start the example and a consumer. Yield the script, its subscriber and what arrives."""
    (port, log), received = broker, tmp_path / "received"
    place = {"MQTT_HOST": "127.0.0.1", "MQTT_PORT": port}
    with (
        received.open("w") as file,
        running("mosquitto_sub", *client(port, "sensors/released"), stdout=file),
        running(
            EXAMPLES / "mqtt.sh", "--policy", POLICY, environment=place, cwd=tmp_path
        ) as script,
    ):
        wait_for(log, "Sending SUBACK", 2)
        parts = psutil.Process(script.pid).children()
        yield script, next(part for part in parts if part.name() == "mosquitto_sub"), received


def meal(time):
    return {"patient": "p9", "event": "meal", "mg_dl": None, "timestamp": time}


def test_the_pipeline_publishes_what_protect_releases(broker, example, tmp_path):
    (port, _), (script, subscriber, received) = broker, example
    release = pac.protect(pac.read(EXAMPLES / "events.jsonl"), POLICY, mechanism="optimal")
    pac.write(release.events, tmp_path / "expected.jsonl")
    expected = parsed((tmp_path / "expected.jsonl").read_bytes())
    last = meal("2026-04-01 09:00")
    publish(port, (EXAMPLES / "events.jsonl").read_bytes() + b"broken\n" + as_lines([last]))
    wait_for(received, "\n", len(expected))
    assert parsed(received.read_bytes()) == expected
    subscriber.terminate()
    wait_for(received, json.dumps(last))
    assert script.wait(timeout=60) == 0
    assert release.changes.shifted
    assert pac.verify(pac.read(received), POLICY).ok
    assert parsed((tmp_path / "pac-rejects.jsonl").read_bytes())[0]["text"] == "broken"


def test_each_consumer_has_a_topic_and_the_broker_cannot_read_an_encrypted_one(broker, tmp_path):
    (port, log), keys = broker, pac.keygen()
    policy = yaml.safe_load((EXAMPLES / "consumers.yaml").read_text())
    policy["consumers"]["clinic"]["encrypt"] = keys.public
    (tmp_path / "policy.yaml").write_text(yaml.safe_dump(policy, sort_keys=False))
    (tmp_path / "clinic.key").write_text(keys.secret)
    events = pac.read(EXAMPLES / "events.jsonl")
    parts = pac.protect(events, policy, mechanism="optimal", seed=7).consumers
    place = {"MQTT_HOST": "127.0.0.1", "MQTT_PORT": port, "CONSUMERS": "clinic coach"}
    subscribe = f"mosquitto_sub {' '.join(client(port, 'sensors'))}"
    readers = {
        "clinic": f"{subscribe}/clinic | tee on-the-wire | pac decrypt - --key clinic.key",
        "coach": f"{subscribe}/coach",
    }
    with ExitStack() as stack:
        for name, command in readers.items():
            file = stack.enter_context((tmp_path / name).open("w"))
            stack.enter_context(running("sh", "-c", command, stdout=file, cwd=tmp_path))
        command = EXAMPLES / "mqtt_consumers.sh", "--policy", "policy.yaml", "--seed", "7"
        script = stack.enter_context(running(*command, environment=place, cwd=tmp_path))
        wait_for(log, "Sending SUBACK", 3)
        publish(
            port, (EXAMPLES / "events.jsonl").read_bytes() + b'{"heartbeat": "2027-01-01 00:00"}\n'
        )
        for name, part in parts.items():
            wait_for(tmp_path / name, "\n", len(part.events))
            part.write(tmp_path / "expected.jsonl")
            expected = (tmp_path / "expected.jsonl").read_bytes()
            expected = pac.decrypt(expected, keys.secret) if part.public_key else expected
            assert parsed((tmp_path / name).read_bytes()) == parsed(expected) != []
        wait_for(tmp_path / "on-the-wire", "\n", len(parts["clinic"].events))
        assert {tuple(line) for line in parsed((tmp_path / "on-the-wire").read_bytes())} == {
            ("age",)
        }
        children = psutil.Process(script.pid).children()
        next(child for child in children if child.name() == "mosquitto_sub").terminate()
        assert script.wait(timeout=60) == 0


@pytest.mark.thorough
@pytest.mark.parametrize(("setting", "loses"), [("", True), (NO_LIMIT, False)])
def test_a_backlog_is_lost_unless_the_brokers_limit_is_lifted(broker, example, loses):
    (port, log), (_, subscriber, received) = broker, example
    sent = [meal(f"{year}-01-01 09:00") for year in range(2000, 2003) for _ in range(500)]
    subscriber.suspend()
    publish(port, as_lines(sent))
    wait_for(log, "Received PUBLISH", len(sent))
    subscriber.resume()
    # Once the first events are out, the queue has room for two more, which push out the others.
    wait_for(received, "\n")
    last = meal("2010-01-01 09:00")
    publish(port, as_lines([last, meal("2011-01-01 09:00")]))
    wait_for(received, json.dumps(last))
    assert (parsed(received.read_bytes()) != [*sent, last]) == loses
    assert ("Outgoing messages are being dropped" in log.read_text()) == loses


def test_the_example_and_its_page_name_the_setting():
    for path in EXAMPLES / "mqtt.sh", EXAMPLES.parent / "docs/live.md":
        assert NO_LIMIT in path.read_text()
