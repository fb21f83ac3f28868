"""An ordinary mistake in a policy or a file does not switch protection off."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pac

CASES = Path(__file__).parent / "files/fail-closed"
AB = {"private": {"secret": "SEQ(A, B) WITHIN 10"}}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="in.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def loaded(types, pattern="SEQ(A, high) WITHIN 10"):
    return pac.Policy.load(saved(f"private:\n  secret: {pattern}\ntypes:\n{types}\n", "p.yaml"))


def log(*types, **columns):
    return pd.DataFrame({"time": range(len(types)), "type": types, **columns})


def hiding(pattern):
    return {"private": {"secret": f"SEQ({pattern}) WITHIN 10"}}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_the_reported_cases(cli, name):
    shutil.copytree(CASES / name, ".", dirs_exist_ok=True)
    case = json.loads(Path("expected.json").read_text())
    files = ["--input", case.get("stdin"), "--output", "out.jsonl"]
    status, out, err = cli(*case["args"], *files * ("stdin" in case))
    if status == 0:
        assert json.loads(out) == case["counts"]
    else:
        assert (status, out) == (2, "")
        assert any(word in err for word in case["refused"]), err


# Conditions


@pytest.mark.parametrize(
    "layout",
    [
        "  high:\n    value: %s",
        "  high: {value: %s}",
        "  high:\n    value: [%s, Hi]",
        "  high:\n    value:\n      - %s\n      - Hi",
    ],
)
@pytest.mark.parametrize(
    ("condition", "advice"),
    [
        *((text, f'"{text}"') for text in (">7", ">70", ">7.5", ">=7", ">-5", ">0")),
        ("> 7", '">7"'),
        ("!=3", '["<3", ">3"]'),
        ("!= 3", '["<3", ">3"]'),
        ("<>7", '["<7", ">7"]'),
        ("=>7", '">=7"'),
        ("=<7", '"<=7"'),
        ("≥7", '">=7"'),
        ("==7", "write 7"),
        ("'>7,5'", '">7.5"'),
        ("'>7 mg'", '">7"'),
        ("'>7 and <9'", "for a range"),
        ("'<7 or >9'", '["<7", ">9"]'),
        ("|", "quotes"),
        (">", "quotes"),
        ("null", 'write ""'),
    ],
)
def test_a_misspelt_condition_shows_the_right_spelling(layout, condition, advice):
    with pytest.raises(pac.InputError) as error:
        loaded(layout % condition)
    assert advice in str(error.value)


def test_a_list_is_no_range_and_a_mapping_no_path():
    with pytest.raises(pac.InputError, match="every number fits"):
        loaded("  high: {value: ['>7', '<9']}")
    with pytest.raises(pac.InputError, match=r"named data\.value"):
        loaded("  high: {data: {value: '>7'}}")


@pytest.mark.parametrize(
    "rule", ["{value: 7..9}", "{value: 7-9}", "{value: gt 7}", "{value: 7+}", "value > 7"]
)
def test_a_value_that_was_meant_as_a_comparison_is_refused(rule):
    with pytest.raises(pac.InputError, match="no comparison"):
        pac.match(log("A", "x", value=[1, 8]), loaded(f"  high: {rule}"))


@pytest.mark.parametrize(
    ("rule", "cell"),
    [('""', ""), ("7-9", "7-9"), ("<7", "6"), (">-\n      long text", "long text")],
)
def test_sound_conditions_still_hold(rule, cell):
    policy = loaded(f"  high:\n    value: {rule}")
    assert pac.match(log("A", "x", value=["50", cell]), policy) == {"secret": 1}


@pytest.mark.parametrize(
    "rules",
    [
        "  up: {value: '>7'}\n  high: {type: x, value: '>9'}",
        "  up: [1.1]\n  high: [1.10]",
        "  up: [x, y]\n  high: X",
    ],
)
def test_a_private_rule_that_an_earlier_one_covers_is_refused(rules):
    for command in pac.match, pac.check, pac.protect, pac.verify:
        with pytest.raises(pac.InputError, match=r"types\.high can never fit"):
            command(log("A", "x", value=[1, 10]), loaded(rules))
    with pytest.raises(pac.InputError, match="can never fit"):
        pac.Filter(loaded(rules)).push({"time": 1, "type": "A", "value": 1})


# Operators


@pytest.mark.parametrize(
    "step",
    [
        *("B+", "B*", "B?", "B+?", "B|C", "B || C", "B|Z", "B OR C", "B or C", "B AND C", "B & C"),
        *("~B", "not B", "B b", "B b1", "B+ b", "~B b", "B as b", "b:B", "B -> C", "B then C"),
        *("B|C|A", "*", "B WITHIN 5", "B > 7"),
    ],
)
def test_an_operator_is_refused_where_the_file_has_its_parts(step):
    events, policy = log("A", "B", "C"), hiding(f"A, {step}")
    for command in pac.match, pac.check, pac.protect, pac.audit:
        with pytest.raises(pac.InputError, match=r"probably meant .* quote it"):
            command(events, policy)
    assert any("probably meant" in warning for warning in pac.verify(events, policy).warnings)
    again = pac.Policy.from_dict(json.loads(json.dumps(pac.Policy.from_dict(policy).to_dict())))
    with pytest.raises(pac.InputError, match="probably meant"):
        pac.match(events, again)
    in_quotes = pac.Policy.from_dict(hiding(f'A, "{step}"')).to_dict()
    assert pac.match(events, json.loads(json.dumps(in_quotes))) == {"secret": 0}


@pytest.mark.parametrize(
    ("pattern", "types", "count"),
    [
        ("A, B+", ["A", "B+", "B"], 1),
        ("A, B+", ["A", "A+", "B"], 0),
        ("A, B+", ["A", "C"], 0),
        ("A, Release A", ["A", "Release", "Release B"], 0),
        ("A, vitamin d", ["A", "Vitamin", "Vitamin C"], 0),
        ("A, glucose high", ["A", "glucose"], 0),
        ("A, search and rescue", ["A", "search"], 0),
    ],
)
def test_a_real_name_stays_real(pattern, types, count):
    assert pac.match(log(*types), hiding(pattern)) == {"secret": count}


@pytest.mark.parametrize("pattern", ["CRP c, ER Triage t", "CRP first, ER Triage second"])
def test_variables_are_found_among_names_of_several_words(pattern):
    with pytest.raises(pac.InputError, match="variable"):
        pac.match(log("CRP", "ER Triage", "Release A"), hiding(pattern))


@pytest.mark.parametrize("step", ["B+", "B b"])
def test_a_stream_warns_of_an_operator_until_the_type_comes(step):
    live = pac.Filter(hiding(f"A, {step}"))
    live.push_all([{"time": 1, "type": "A"}, {"time": 2, "type": "B"}])
    assert any("probably meant" in text for text in live.notices)
    assert any("probably meant" in text for text in live.warnings)
    live.push({"time": 3, "type": step})
    assert not any("probably meant" in text for text in live.warnings)


def test_a_state_that_names_its_policy_without_quoting_restores():
    policy = loaded("  high: [48, 1.10, '7', Hi]", """SEQ(B+, "A a", high) WITHIN 10""")
    live = pac.Filter(policy)
    live.push({"time": 1, "type": "B+", "visitorid": 1})
    state = json.loads(json.dumps(live.save()))
    del state["flow"]["form"]["paths"]
    state["terms"]["policy"] = json.dumps(
        {
            "types": {"high": ["48", "1.10", "7", "hi"]},
            "private": {"secret": {"pattern": 'SEQ("B+", A a, high) WITHIN 10'}},
        }
    )
    resumed = pac.Filter(policy)
    resumed.restore(state)
    assert [event["type"] for event in resumed.flush()] == ["B+"]


# Encodings


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("word", ["é", "°C", "µg", "€", "Größe"])
@pytest.mark.parametrize("rows", [0, 20_000])
def test_one_accent_anywhere_is_read(encoding, word, rows):
    content = ("time,type\n" + "1,plain\n" * rows + f"2,{word}\n").encode(encoding)
    assert pac.read(saved(gzip.compress(content)))["type"].iloc[-1] == word


@pytest.mark.parametrize(
    "policy", [hiding("posiłek, B"), hiding("meal, B") | {"types": {"meal": ["obiad", "posiłek"]}}]
)
def test_a_guessed_encoding_needs_the_private_letters(policy):
    name = saved("time,type\n1,posiłek\n2,B\n9,obiad\n".encode("cp1250"))
    for events in pac.read(name), pac.read([name, saved("time,type\n1,B\n", "more.csv")]):
        for command in pac.match, pac.check, pac.protect, pac.verify:
            with pytest.raises(pac.InputError, match="--encoding"):
                command(events, policy)
    assert pac.match(pac.read(name, encoding="cp1250"), policy) == {"secret": 1}
    assert pac.match(pac.read(name, encoding="cp1252"), policy) == {"secret": 0}


def test_a_tiny_western_file_is_not_utf_16():
    assert pac.read(saved("ß\t1\rß\t1\r".encode("cp1252"))).iloc[0, 0] == "ß"


def test_broken_utf_8_with_its_mark_is_not_guessed_at():
    with pytest.raises(pac.InputError, match="line 2: not utf-8"):
        pac.read(saved("time,type\n".encode("utf-8-sig") + b"1,caf\xe9\n"))


# Codes


@pytest.mark.parametrize(("one", "other"), [("1.1", "1.10"), ("7", "7.00"), ("7", "7.0")])
def test_quoted_codes_differ_by_their_text(one, other):
    policy = loaded(f"  A: ['{one}']\n  high: ['{other}']")
    lines = "".join(f'{{"time": {n}, "type": {code}}}\n' for n, code in enumerate([one, other]))
    assert pac.match(log(one, other), policy.to_dict()) == {"secret": 1}
    assert pac.match(pac.read(saved(lines, "in.jsonl")), policy) == {"secret": 1}
    live = pac.Filter(policy)
    assert len(live.push_all(log(one, other).to_dict("records"))[0] + live.flush()) == 1


@pytest.mark.parametrize(("rule", "cell"), [("48", "48.0"), ("48", "48.00"), ("'48'", "48.0")])
def test_a_whole_number_takes_a_spreadsheets_decimal(rule, cell):
    assert pac.match(log("A", cell), loaded(f"  high: {rule}").to_dict()) == {"secret": 1}


def test_a_quoted_code_that_the_file_spells_otherwise_gets_a_warning():
    found = pac.check(log("A", "2.5"), loaded("  high: ['2.50']"))
    assert any("the file's 2.5" in warning for warning in found.warnings)


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "csv", "jsonl", "xes"])
@pytest.mark.parametrize("codes", [("1.1", "1.10"), ("7", "7.00"), ("1.10", "2.5")])
@pytest.mark.parametrize("column", ["key", "type", "ward.bed"])
def test_codes_keep_their_spelling_in_every_format(cli, ending, codes, column):
    row = '{"time": 1, "type": %s, "key": %s, "ward": {"bed": %s}}\n'
    saved("".join(row % (code, code, code) for code in codes), "in.jsonl")
    policy = "--policy", saved(json.dumps(AB), "p.yaml"), "--key-column", column
    policy += "--type-column", "type"
    assert cli("protect", "in.jsonl", *policy, "-o", f"out.{ending}")[0] == 0
    each = {"columns": {"type": column, "key": []}, "private": {c: f"SEQ({c})" for c in codes}}
    assert pac.match(pac.read(f"out.{ending}"), each) == dict.fromkeys(codes, 1)


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_two_spellings_stay_apart_without_a_policy(ending):
    pac.write(pac.read(saved('{"step": 1.1}\n{"step": 1.10}\n', "in.jsonl")), f"out.{ending}")
    assert pac.read(f"out.{ending}", header_row=1)["step"].tolist() == ["1.1", "1.10"]


# Lists, objects and XES globals


@pytest.mark.parametrize("role", ["key", "type"])
@pytest.mark.parametrize(
    "cell", [["p"], {"a": 1}, {"p"}, "['p1', 'p2']", '["a"]', '{"a": 1}', "[]", "[p1, p2]", "[7]"]
)
def test_a_list_or_an_object_is_no_key_or_type(role, cell):
    event = {"time": 1, "type": "A", "key": "k", role: cell}
    with pytest.raises(pac.InputError, match="is nested"):
        pac.match(pd.DataFrame([event]), AB)
    with pytest.raises(pac.RejectedError, match="nested"):
        pac.Filter(AB).push(event)


@pytest.mark.parametrize("name", ["[unknown]", "{6F9619FF-8B86-D011}", "[::1]", "[a] b, c [d]"])
def test_a_name_in_brackets_is_plain(name):
    assert pac.match(log("A", name, "B", key=[name] * 3), AB) == {"secret": 1}


def test_xes_globals_give_defaults_but_join_no_cases():
    def attribute(key, value):
        return f'<string key="{key}" value="{value}"/>'

    of_traces = attribute("concept:name", "UNKNOWN") + attribute("ward", "icu")
    content = f"""<log><global scope="trace">{of_traces}</global>
        <global>{attribute("group", "desk")}</global>
        <trace><event>{attribute("group", "lab")}</event></trace>
        <trace>{attribute("ward", "er")}<event/></trace></log>"""
    assert pac.read(saved(content, "in.xes")).to_dict("list") == {
        "case:concept:name": ["trace 1", "trace 2"],
        "group": ["lab", "desk"],
        "case:ward": ["icu", "er"],
    }


# Keys


@pytest.mark.parametrize(
    "name",
    [
        *("visitorid", "visitor_id", "fullVisitorId", "user_pseudo_id", "distinct_id", "uid"),
        *("$distinct_id", "anonymousId", "domain_userid", "idvisitor", "member_id", "user_uuid"),
    ],
)
def test_a_persons_id_is_the_key(name):
    found = pac.check(log("A", "B", "C", device_id=[1, 1, 1], **{name: [1, 2, 2]}), AB)
    assert (found.reading.key, found.matches, found.ok) == ((name,), {"secret": 0}, True)


@pytest.mark.parametrize(
    ("columns", "key", "candidate"),
    [
        (["device_id"], (), "device_id"),
        (["kunde"], (), "kunde"),
        (["target_user_id"], (), "target_user_id"),
        (["source", "subject"], ("subject",), "source"),
        (["visitor_id", "session_id"], ("session_id",), "visitor_id"),
        (["anonymousId", "distinct_id"], ("distinct_id",), "anonymousId"),
        (["patient", "case"], ("case",), "patient"),
    ],
)
def test_a_doubtful_key_gets_a_warning_with_the_candidates(cli, columns, key, candidate):
    events = log("A", "B", "A", **{name: ["x", "x", "y"] for name in columns})
    for command in pac.check, pac.protect, pac.verify, pac.mine:
        found = command(events, AB)
        assert found.reading.key == key
        assert any(repr(candidate) in warning for warning in found.warnings)
    pac.write(events, "in.csv")
    assert repr(candidate) in cli("match", "in.csv", "--policy", saved(json.dumps(AB), "p.yaml"))[2]
    assert pac.check(events, AB | {"columns": {"key": list(key)}}).ok


def test_a_stream_warns_of_a_doubtful_key():
    live = pac.Filter(AB)
    live.push({"time": 1, "type": "A", "subject": "s", "source": "/ward"})
    assert any("'source'" in warning for warning in live.warnings)


def test_a_nested_id_is_a_candidate_and_a_measurement_is_none():
    events = log("A", "B", "A", value=[1, 1, 2], properties=[{"distinct_id": n} for n in range(3)])
    [warning] = pac.check(events, AB).warnings
    assert "; 'properties.distinct_id' could be" in warning


def test_files_stay_the_keys_beside_a_visitor_id():
    names = [saved("time,type,visitor_id\n1,A,7\n2,B,7\n", name) for name in ("a.csv", "b.csv")]
    found = pac.check(pac.read(names), AB)
    assert found.reading.key == ("file name",)
    assert any("'visitor_id'" in warning for warning in found.warnings)


def test_an_id_of_rows_is_not_taken_for_a_persons():
    events = pd.DataFrame({"time": range(4), "type": list("ABAB"), "uid": list("wxyz")})
    assert pac.match(events, AB) == {"secret": 3}
    assert pac.match(events.assign(uid=list("xxyy")), AB) == {"secret": 2}
    live = pac.Filter(AB)
    assert len(live.push_all(events.to_dict("records"))[0] + live.flush()) == 2
    warnings = pac.check(events.rename(columns={"uid": "key"}), AB).warnings
    assert any("no two rows share it" in text for text in warnings)


@pytest.mark.parametrize("value", ["5|8", "5, 8", "[7,9]", "(7, 9]", "5 or 8", "*"])
def test_several_numbers_or_a_wildcard_as_one_value_are_refused(value):
    events = pd.DataFrame({"time": [1, 2], "type": ["A", "x"], "level": [5, 8]})
    with pytest.raises(pac.InputError, match="no cell has it"):
        pac.match(events, AB | {"types": {"B": {"level": value}}})


def test_curly_quotes_are_refused():
    events = pd.DataFrame({"time": [1, 2], "type": ["A", "B"]})
    with pytest.raises(pac.InputError, match="straight quotes"):
        pac.match(events, {"private": {"secret": "SEQ(\u201cA\u201d, B)"}})
