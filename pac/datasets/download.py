"""Fetch Online Retail through `ucimlrepo`, adding the timeout, retries and check that it lacks."""

import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import tenacity
import ucimlrepo.fetch

from pac.datasets.online_retail import UCI_ID, checked_sales
from pac.io.atomic import replacing

CACHE_NAME = "online_retail.csv.gz"


class DownloadError(Exception):
    """Every attempt failed."""


def download(cache: Path, *, url: str, timeout: float, attempts: int, pause: float = 1.0) -> Path:
    """Save a checked copy in the folder `cache`. The pause between attempts doubles each time."""
    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(attempts),
        wait=tenacity.wait_exponential(multiplier=pause),
        reraise=True,
    )
    try:
        with _aimed_at(url, timeout):
            rows = retrying(_fetch)
    except Exception as error:  # ucimlrepo lets cut-off replies and bad JSON through as they are.
        # It also reports any fault of the second request as "not found".
        cause = error.__context__ or error
        raise DownloadError(f"{type(cause).__name__}: {cause}") from error
    with replacing(cache / CACHE_NAME) as scratch:
        rows.to_csv(scratch, index=False)
    return cache / CACHE_NAME


def _fetch() -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        rows: pd.DataFrame = ucimlrepo.fetch_ucirepo(id=UCI_ID).data.original
    checked_sales(rows)
    return rows


@contextmanager
def _aimed_at(url: str, timeout: float) -> Iterator[None]:
    """`ucimlrepo` takes neither an address nor a timeout, so both are set around it."""
    before = ucimlrepo.fetch.API_BASE_URL, socket.getdefaulttimeout()
    ucimlrepo.fetch.API_BASE_URL = url
    socket.setdefaulttimeout(timeout)
    try:
        yield
    finally:
        ucimlrepo.fetch.API_BASE_URL = before[0]
        socket.setdefaulttimeout(before[1])
