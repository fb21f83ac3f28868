"""The names that programs may rely on. One may be added here, but none taken away."""

import typer

import pac
from pac.cli.main import app

FUNCTIONS = "read write match protect check verify mine audit plot"
CLASSES = "Policy Release Filter InputError RejectedError EditError"
PLUG_INS = (
    "mechanism Mechanism Decide Step Edit Event Stream TickPolicy Pattern View Match "
    "attack Attack Suspect Knowledge Examples Windows dataset Dataset Data"
)
READING = (
    "skip-bad-rows time-column type-column key-column column-names date-order epoch decimal "
    "timezone encoding separator sheet header-row"
)
METHOD = "mechanism param epsilon delay seed history unresolved jobs"
FLAGS = {
    "mine": f"{READING} policy output top length within",
    "check": f"{READING} policy epsilon keep keep-all",
    "protect": f"{READING} {METHOD} policy output output-format report ledger keep keep-all",
    "stream": f"{READING} {METHOD} policy input output state follow rejects idle-timeout "
    "lateness report keep keep-all",
    "verify": f"{READING} policy",
    "audit": f"{READING} {METHOD} policy attack report keep keep-all",
    "plot": f"{READING} {METHOD} policy output key release first count",
    "match": f"{READING} policy json",
    "list": "json",
}


def test_the_python_names():
    assert set(pac.__all__) == set(f"{FUNCTIONS} {CLASSES} {PLUG_INS}".split())
    assert all(getattr(pac, name) for name in pac.__all__)


def test_the_commands_and_their_flags():
    found = {
        name: {flag[2:] for each in command.params for flag in each.opts if flag.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}
