"""Several consumers of one joint release: their rows, scores, pseudonyms and encryption."""

import base64
import hmac
import json
import re
import shutil
import subprocess
from pathlib import Path

import language_oracle as oracle
import pandas as pd
import pytest
import yaml
from sharing import as_rows, case, unions
from streams import POLICY, as_lines, events, parsed, through

import pac

EXAMPLES = Path(__file__).parents[1] / "examples"
TWO = POLICY | {
    "public": {"bc": "SEQ(B, C) WITHIN 12", "ad": "SEQ(A, D) WITHIN 12"},
    "consumers": {"one": {"public": ["bc"]}, "two": {"public": ["ad"]}},
}
KEYS = pac.keygen()


def with_settings(policy=TWO, **settings):
    consumers = {name: own | settings for name, own in policy["consumers"].items()}
    return policy | {"consumers": consumers}


def records(table):
    return table.to_dict("records")


def log(count=200, **options):
    return pd.DataFrame(events(count, **options))


@pytest.mark.parametrize("mechanism", ["gate-only", "optimal", "stealth"])
def test_no_file_and_no_union_has_a_private_match_or_an_event_at_two_times(mechanism):
    blocked = 0
    for seed in range(40 if mechanism == "gate-only" else 8):
        table, settings = case(seed, events=11)
        release = pac.protect(table, settings, mechanism=mechanism, keep_all=True, seed=seed)
        parts = {name: records(part.events) for name, part in release.consumers.items()}
        for union in unions(parts):
            assert not oracle.hard_matches(as_rows(union), settings), seed
        # Without the blockers that its own patterns do not name, a consumer would see a match.
        for name, part in parts.items():
            own = " ".join(
                settings["public"][p]["pattern"] for p in settings["consumers"][name]["public"]
            )
            named = [record for record in part if re.search(rf"\b{record['type']}\b", own)]
            blocked += bool(oracle.hard_matches(as_rows(named), settings))
    assert blocked or mechanism != "gate-only"


def test_each_consumer_finds_all_matches_of_its_patterns_and_is_scored_on_those():
    found = 0
    for seed in range(30):
        table, settings = case(seed, events=11)
        release = pac.protect(table, settings, mechanism="optimal", keep_all=True)
        joint = oracle.counts(as_rows(records(release.events)), settings)
        for name, part in release.consumers.items():
            own = settings["consumers"][name]["public"]
            counts = oracle.counts(as_rows(records(part.events)), settings)
            assert {p: counts[p] for p in own} == {p: joint[p] for p in own}, seed
            assert part.score.public == {p: release.score.public[p] for p in own}, seed
            assert part.score.exposed <= release.score.exposed
            found += sum(counts[pattern] for pattern in own)
    assert found > 30


def test_a_consumer_gets_only_its_types_and_the_blockers():
    policy = TWO | {"private": {"secret": "SEQ(A, !E, B) WITHIN 10"}}
    release = pac.protect(log(), policy, seed=1)
    assert {name: set(part.events["type"]) for name, part in release.consumers.items()} == {
        "one": set("BCE"),
        "two": set("ADE"),
    }
    assert "one also gets the types that block a private pattern: E" in release.notices
    part = release.consumers["one"].events
    assert list(part.index) == list(range(len(part)))
    assert records(part) == [row for row in records(release.events) if row["type"] in "BCE"]


def test_a_condition_keeps_the_other_rows_of_its_type_back():
    policy = TWO | {"public": {"bc": "SEQ(C[n > 100], B) WITHIN 12", "ad": "SEQ(A, D) WITHIN 9"}}
    part = pac.protect(log(), policy, seed=1).consumers["one"].events
    assert part["n"][part["type"] == "C"].min() > 100


def test_the_joint_release_does_not_depend_on_the_consumers():
    alone = pac.protect(log(), {k: v for k, v in TWO.items() if k != "consumers"}, seed=1)
    both, one = (pac.protect(log(), TWO, seed=1, consumers=names) for names in (None, ["one"]))
    assert records(alone.events) == records(both.events) == records(one.events)
    assert list(one.consumers) == ["one"]
    assert any("consumers 'two'; make their parts" in warning for warning in one.warnings)
    assert (alone.consumers, both.warnings) == ({}, alone.warnings)
    assert both.report()["consumers"]["two"]["score"]["qos"] == both.consumers["two"].score.qos


@pytest.mark.parametrize("mechanism", ["crowd", "decoys", "pattern-dp"])
def test_added_and_replaced_rows_are_shared_out_too(mechanism):
    release = pac.protect(log(), with_settings(pseudonyms=True), mechanism=mechanism, seed=1)
    part = release.consumers["one"].events
    joint = release.events[release.events["type"].isin(["B", "C"])]
    assert sorted(zip(part["time"], part["type"], strict=True)) == sorted(
        zip(joint["time"], joint["type"], strict=True)
    )
    assert part["key"].nunique() == joint["key"].nunique()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"window": {"events": 5}}, "would move the count windows"),
        ({"private": {"s": "SEQ(A, !*, B) WITHIN 5"}}, "any event blocks the private pattern 's'"),
        ({"private": {"s": "SEQ(A, B) WITHIN 5 STRICT"}}, "any event blocks"),
        ({"consumers": {"one": ["cb"]}}, "consumers.one: unknown public pattern 'cb'"),
        ({"consumers": {"one": ["secret"]}}, "unknown public pattern 'secret'"),
        ({"consumers": {"one": {}}}, "public: this key is needed"),
        ({"consumers": {"../up": ["bc"]}}, "consumers.../up"),
        ({"consumers": {"one": ["bc"], "One": ["ad"]}}, "differ only in letter case"),
        (with_settings(pseudonym=True), "did you mean 'pseudonyms'"),
        (with_settings(encrypt=True), "whole public key"),
        (with_settings(encrypt="clinic.pub"), "whole public key"),
        (with_settings(encrypt=KEYS.public[:-1]), "whole public key"),
        (with_settings(encrypt=KEYS.secret), "this is a secret key"),
    ],
)
def test_a_policy_that_cannot_be_shared_out_is_refused_on_loading(change, message):
    with pytest.raises(pac.InputError, match=re.escape(message)) as raised:
        pac.Policy.from_dict(TWO | change)
    assert KEYS.secret not in str(raised.value)


def test_unknown_choices_of_consumers_are_refused():
    with pytest.raises(pac.InputError, match="did you mean 'one'"):
        pac.protect(log(), TWO, consumers=["ones"])
    with pytest.raises(pac.InputError, match="has no `consumers`"):
        pac.Filter(POLICY, consumers="one")


def pseudonym(secret, consumer, key):
    digest = hmac.digest(secret.encode(), f"{consumer}\0{key}".encode(), "sha256")
    return base64.b32encode(digest[:15]).decode().lower()


def test_pseudonyms_are_keyed_hashes_and_decide_the_order_of_tied_rows():
    options = {"seed": 1, "keep": ["n"], "pseudonym_key": KEYS.secret}
    plain = pac.protect(log(keys=20), TWO, **options).consumers
    for name, part in pac.protect(
        log(keys=20), with_settings(pseudonyms=True), **options
    ).consumers.items():
        rows = [
            r | {"key": pseudonym(KEYS.secret, name, r["key"])} for r in records(plain[name].events)
        ]
        assert records(part.events) == sorted(rows, key=lambda r: (r["time"], r["key"])) != rows


def test_pseudonyms_without_a_key_follow_the_seed():
    def run(**options):
        release = pac.protect(log(), with_settings(pseudonyms=True), mechanism="optimal", **options)
        one, two = (set(part.events["key"]) for part in release.consumers.values())
        assert one.isdisjoint(two)
        return one, any("whoever guesses" in warning for warning in release.warnings)

    (drawn, warned), (again, _) = run(), run()
    assert drawn.isdisjoint(again)
    assert not warned
    assert run(seed=1) == run(seed=1) == (run(seed=1)[0], True)
    assert run(seed=1, pseudonym_key=KEYS.secret) == run(pseudonym_key=f"# mine\r\n{KEYS.secret}")


NESTED = [
    {"who": {"id": r["key"], "ward": 1}, "site": 7, "type": r["type"], "time": r["time"]}
    for r in events(120)
]


@pytest.mark.parametrize(
    ("rows", "key"),
    [(events(300, keys=20), "key"), (NESTED, "who.id"), (NESTED, ["site", "who.id"])],
)
@pytest.mark.parametrize("secret", ["SEQ(A, B) WITHIN 10", "SEQ(A, B, !E) WITHIN 10"])
def test_a_stream_gives_each_consumer_the_rows_that_protect_does(rows, key, secret):
    policy = with_settings(pseudonyms=True) | {"columns": {"key": key}, "private": {"s": secret}}
    options = {"mechanism": "optimal", "seed": 5}
    live, parts = pac.Filter(policy, **options), {"one": [], "two": []}
    for released in [*map(live.push, rows), live.flush()]:
        for name, own in live.split(released).items():
            parts[name] += own
    release = pac.protect(pd.DataFrame(rows), policy, **options)
    assert parts == {name: records(part.events) for name, part in release.consumers.items()}
    assert not re.search(r'"k\d', json.dumps(parts))


def test_no_union_of_live_parts_has_a_private_match():
    for seed in range(40):
        table, settings = case(seed, live=True, events=11)
        live = pac.Filter(settings, mechanism="gate-only", keep_all=True)
        for union in unions(live.split(through(live, records(table)))):
            assert not oracle.hard_matches(as_rows(union), settings), seed


def test_split_refuses_records_that_the_filter_did_not_return():
    with pytest.raises(pac.InputError, match="the very records"):
        pac.Filter(TWO).split(events(1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"columns": {"key": []}}, "these events have none"),
        ({"types": {"E": {"key": "k1"}}}, "also decides a type"),
        ({"private": {"s": "SEQ(A[key = k1], B) WITHIN 5"}}, "also decides a type"),
    ],
)
def test_pseudonyms_are_refused_where_they_would_change_more_than_keys(change, message):
    policy = with_settings(pseudonyms=True) | change
    with pytest.raises(pac.InputError, match=message):
        pac.protect(log(), policy, mechanism="optimal")
    with pytest.raises(pac.InputError, match=message):
        pac.Filter(policy).push(events(1)[0])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_bytes(as_lines(events(200)))
    Path("key").write_text(KEYS.secret)
    encrypted = TWO["consumers"] | {"one": {"public": ["bc"], "encrypt": KEYS.public}}
    Path("plain.yaml").write_text(yaml.safe_dump(TWO))
    Path("policy.yaml").write_text(yaml.safe_dump(TWO | {"consumers": encrypted}))
    return tmp_path


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_protect_writes_a_file_for_each_consumer_and_decrypt_opens_one(cli, folder, format):
    protect = f"protect in.jsonl --seed 1 --output-format {format} --policy".split()
    done = cli(*protect, "policy.yaml", "-o", "out")
    assert (done.status, names_in("out")) == (0, [f"one.{format}.age", f"two.{format}"])
    assert re.search(r"consumer +rows +qos +exposed\none ", done.err)
    assert cli(*protect, "plain.yaml", "-o", "plain").status == 0
    assert cli("decrypt", f"out/one.{format}.age", "--key", "key", "-o", "one").status == 0
    assert Path("one").read_bytes() == Path(f"plain/one.{format}").read_bytes()
    assert "pac decrypt" in cli("verify", f"out/one.{format}.age", "--policy", "policy.yaml").err
    assert (
        f"still holds one.{format}; share only" in cli(*protect, "policy.yaml", "-o", "plain").err
    )


def test_a_failed_part_leaves_the_whole_folder_as_it_was(cli, folder):
    Path("out/two.csv").mkdir(parents=True)
    Path("out/one.csv").write_text("old")
    assert cli("protect", "in.jsonl", "--policy", "plain.yaml", "-o", "out").status == 2
    assert (names_in("out"), Path("out/one.csv").read_text()) == (["one.csv", "two.csv"], "old")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("protect in.jsonl --policy policy.yaml -o out.csv", "the output is a folder"),
        ("protect in.jsonl --policy policy.yaml -o -", "only a single --consumer"),
        ("protect in.jsonl --policy policy.yaml -o out --report out/two.csv", "would overwrite"),
        ("protect in.jsonl --policy policy.yaml -o out --pseudonym-key in.jsonl", "no secret key"),
        ("stream --policy policy.yaml --input in.jsonl", "only a single --consumer"),
        ("stream --policy policy.yaml --input in.jsonl -o key", "the output is a folder"),
        ("protect in.jsonl --policy policy.yaml -o out --pseudonym-key key", "secret key of 'one'"),
        ("stream --policy policy.yaml --input in.jsonl -o out --state out/s", "keep it outside"),
        ("keygen -o key", "it exists"),
        ("keygen -o -", "not to stdout"),
        ("decrypt in.jsonl --key key", "line 1: it is not encrypted"),
        ("decrypt missing --key key", "cannot read missing"),
        ("decrypt in.jsonl --key key -o key", "would overwrite"),
    ],
)
def test_mistakes_are_named_and_change_no_file(cli, folder, command, message):
    before = {name: Path(name).read_bytes() for name in names_in(folder)}
    done = cli(*command.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert {name: Path(name).read_bytes() for name in names_in(folder)} == before


def test_keygen_saves_a_secret_that_opens_what_its_public_key_locks(cli, folder):
    public = cli("keygen", "-o", "new.key").out
    assert Path("new.key").stat().st_mode & 0o077 == 0
    message = pac.encrypt(b"a\r\nb", public)
    assert pac.decrypt(message, Path("new.key").read_text()) == b"a\r\nb"
    for data, key in (message, KEYS.secret), (message[:-1], Path("new.key").read_text()):
        with pytest.raises(pac.InputError, match="another key, or it is damaged"):
            pac.decrypt(data, key)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_file_may_be_saved_by_windows(cli, folder, encoding):
    Path("key").write_bytes(f"# a key\r\n{KEYS.secret}\r\n".encode(encoding))
    Path("message").write_bytes(pac.encrypt(b"hello", KEYS.public))
    assert cli("decrypt", "message", "--key", "key").out == "hello"
    assert KEYS.secret not in repr(KEYS)


def test_decrypt_can_go_on_after_a_stray_line(cli, folder):
    cli("stream", "--input", "in.jsonl", "--policy", "policy.yaml", "-o", "out")
    first, *rest = Path("out/one.jsonl").read_bytes().splitlines(keepends=True)
    Path("stray").write_bytes(b"".join([first, b"hello\n", *rest]))
    done = cli("decrypt", "stray", "--key", "key", "--skip-bad-rows")
    assert done.out == cli("decrypt", "out/one.jsonl", "--key", "key").out
    assert "skipped line 2: it is not encrypted" in done.err


@pytest.mark.parametrize(
    ("consumers", "message"),
    [
        ("{one: {public: [], encrypt: }}", "`encrypt` is empty"),
        ("{one: {public: [], pseudonyms: }}", "`pseudonyms` is empty"),
        ("{Dr. Who: []}", "consumers.Dr. Who: a name may have only letters"),
        ("[one, two]", "consumers: expected a mapping"),
    ],
)
def test_an_unfinished_entry_is_refused(tmp_path, consumers, message):
    (tmp_path / "p.yaml").write_text(f"private: {{s: 'SEQ(A, B)'}}\nconsumers: {consumers}")
    with pytest.raises(pac.InputError, match=message):
        pac.Policy.load(tmp_path / "p.yaml")


def test_a_tested_column_and_a_release_that_cannot_be_repeated_are_pointed_out():
    policy = TWO | {"private": {"high": "SEQ(A[n > 50], B) WITHIN 5"}}
    release = pac.protect(log(), policy, mechanism="gate-only", consumers=["one"])
    assert "every consumer gets the columns that any pattern tests: n" in release.notices
    assert any("no run can repeat this release" in warning for warning in release.warnings)


def test_encrypted_lines_show_neither_their_content_nor_its_length(cli, folder):
    rows = [row | {"key": row["key"] * (1 + row["n"] % 9)} for row in events(200)]
    Path("in.jsonl").write_bytes(as_lines(rows))
    for name in "policy", "plain":
        assert (
            cli("stream", "--input", "in.jsonl", "--policy", f"{name}.yaml", "-o", name).status == 0
        )
    encrypted, plain = Path("policy/one.jsonl").read_bytes(), Path("plain/one.jsonl").read_bytes()
    assert pac.decrypt(encrypted, KEYS.secret) == plain
    assert cli("decrypt", "policy/one.jsonl", "--key", "key").out == plain.decode()
    messages = [base64.b64decode(line["age"]) for line in parsed(encrypted)]
    # The header's length is random. After it come a nonce, the padded line and its tag.
    assert {len(message.partition(b"\n--- ")[2]) for message in messages} == {44 + 16 + 256 + 16}
    assert not any(b'"type"' in message for message in messages)


@pytest.mark.skipif(not shutil.which("age"), reason="age is not installed (Debian: age)")
def test_the_program_age_opens_our_files_with_our_keys(cli, folder):
    public = cli("keygen", "-o", "new.key").out.strip()
    part = pac.protect(log(), with_settings(encrypt=public), seed=1).consumers["one"]
    part.write("one.jsonl.age")
    opened = subprocess.run(["age", "-d", "-i", "new.key", "one.jsonl.age"], capture_output=True)
    assert parsed(opened.stdout) == records(part.events)


FILES = "--input", "in.jsonl", "--output", "out", "--state", "state"
STREAM = "stream", "--policy", "policy.yaml", "--seed", "1", *FILES


def outputs():
    one, two = (Path(f"out/{name}.jsonl").read_bytes() for name in ("one", "two"))
    return pac.decrypt(one, KEYS.secret), two


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("kept", [(0.9, 0.8, 0.3), (0.6, 0, 0.4), (1, 1, 1)])
def test_each_consumer_gets_each_line_once_after_a_crash(cli, folder, monkeypatch, kept, upgraded):
    """Go back to the first safepoint with a share of each file, as a crash leaves them."""
    from pac.live.pipe import processor

    lines = Path("in.jsonl").read_bytes()
    Path("in.jsonl").write_bytes(b"")
    assert cli(*STREAM).status == 0
    first = Path("state/safepoint.json").read_bytes()
    Path("in.jsonl").write_bytes(lines)
    assert cli(*STREAM).status == 0
    expected = outputs()
    assert Path("state/joint-release.jsonl").stat().st_mode & 0o077 == 0
    Path("state/safepoint.json").write_bytes(first)
    files = map(Path, ["state/joint-release.jsonl", "out/one.jsonl", "out/two.jsonl"])
    for path, share in zip(files, kept, strict=True):
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    whole_lines = Path("out/one.jsonl").read_bytes().rpartition(b"\n")[0]
    if upgraded:
        monkeypatch.setattr(processor, "code_digest", lambda: "another version")
    done = cli(*STREAM)
    assert done.status == 0, done.err
    assert outputs() == expected
    assert Path("out/one.jsonl").read_bytes().startswith(whole_lines)


def test_a_resumed_stream_refuses_other_files_and_another_pseudonym_key(cli, folder):
    Path("out").mkdir()
    Path("out/two.jsonl").write_text("{}\n")
    assert "two.jsonl is not empty, and there is no state" in cli(*STREAM).err
    Path("out/two.jsonl").unlink()
    assert cli(*STREAM).status == 0
    cli("keygen", "-o", "own.key")
    assert "another pseudonym key" in cli(*STREAM, "--pseudonym-key", "own.key").err
    assert "another policy" in cli(*STREAM, "--consumer", "one").err
    Path("out/one.jsonl").write_text("")
    assert "one.jsonl is not the output that the state is for" in cli(*STREAM).err


def test_the_other_commands_take_a_policy_with_consumers(cli):
    for command in "check", "match", "mine":
        done = cli(command, EXAMPLES / "events.csv", "--policy", EXAMPLES / "consumers.yaml")
        assert done.status == 0, done.err
