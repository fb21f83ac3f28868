"""The names that programs may rely on. One may be added to the list, but none taken away."""

from pathlib import Path

import pytest
from public_names import all_names

import pac
from pac import registry
from pac.spark.installation import missing

PROMISED = set((Path(__file__).parent / "files/public-names.txt").read_text().splitlines())


def test_no_promised_name_is_gone():
    unloadable = {name for name in PROMISED if name.startswith("pac.spark.") and missing()}
    assert sorted(PROMISED - unloadable - all_names()) == []


def test_a_new_name_is_promised_on_purpose():
    """Choose it with care, and then add it to files/public-names.txt."""
    assert sorted(all_names() - PROMISED) == []


@pytest.mark.parametrize(
    "path",
    ["pac.mechanisms.stealth.build:everywhere", "pac_baselines.gate_only:build"],
)
def test_the_mechanisms_that_the_docs_name_by_path_load(path):
    assert isinstance(registry.mechanisms.load(path), pac.Mechanism)


def test_a_plain_pattern_keeps_its_types():
    assert pac.Pattern("name", ("A", "B")).types == ("A", "B")
