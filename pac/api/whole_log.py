"""Check a release of `crowd`, or of any mechanism that decides a whole log, before and after."""

from collections.abc import Iterator

import pandas as pd

from pac.checks.certificate import Certificate
from pac.checks.doubt_words import spelt_doubt
from pac.checks.faces import certify_tables
from pac.io.log import Log
from pac.model.errors import EditError, InputError
from pac.model.policy import Policy

_LONG_KEY = 50


def refuse_unfit_options(name: str, *, keeps_columns: bool, has_ledger: bool) -> None:
    if keeps_columns:
        raise InputError(
            f"{name} makes cases look alike, and any kept column would tell them apart; leave out "
            "--keep and --keep-all"
        )
    if has_ledger:
        raise InputError(
            f"{name} chooses all crowds at once, and new rows would change those that were "
            "released, so it takes no ledger; release each case or window only once"
        )


def refuse_unfixable_columns(name: str, log: Log) -> None:
    """Refuse a type that depends on a key or a time, since those cells cannot be fixed."""
    roles = log.roles
    for column in filter(log.type_columns.__contains__, [*roles.key, *roles.time, roles.end]):
        raise InputError(
            f"{name} writes the same row for every event of a type, but the column {column!r} "
            "decides the type and holds a key or a time too; decide the type by other columns"
        )


def window_advice(events: int, certificate: Certificate, qos: float) -> Iterator[str]:
    """Suggest a window if whole keys were compared, they are long, and much was lost."""
    if certificate.unit == "key" and qos < 0.5 and events >= _LONG_KEY * certificate.units:
        yield (
            "long cases have little in common, so a `window` in the policy, such as {time: 1d}, "
            "may keep far more"
        )


def certified(table: pd.DataFrame, log: Log, policy: Policy, doubt: float) -> Certificate:
    """Have the checker read a released table, and fail unless it finds the doubt that was meant."""
    return with_required_doubt(certify_tables(log, read_back(table, log, policy)), doubt)


def read_back(table: pd.DataFrame, log: Log, policy: Policy) -> Log:
    """Read a released table in the way of its input."""
    tick = log.times.clock.duration(1) if len(log.stream) else None
    return Log.read(table, log.reading.applied_to(policy).model_copy(update={"tick": tick}))


def with_required_doubt(certificate: Certificate, doubt: float) -> Certificate:
    """Return the certificate, or fail if it shows less than this doubt."""
    if certificate.doubt is not None and not certificate.reaches(doubt):
        raise EditError(
            f"the release would leave a doubt of {spelt_doubt(certificate.doubt)}, and not the "
            f"{doubt:g} that was asked, so nothing is released"
        )
    return certificate
