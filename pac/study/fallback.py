"""Choose between the real Online Retail data and generated baskets, and say which it is."""

import secrets
import sys
from collections.abc import Callable
from pathlib import Path

from pac.datasets import online_retail
from pac.datasets.baskets import GENERATED
from pac.model.errors import InputError
from pac.study.config import Config

CACHE = Path("data/cache")

TryDownload = Callable[[], str]
"""Has the workflow try the download, and returns the file that says how it went."""


class Fallback:
    def __init__(self, config: Config, figures: str) -> None:
        self._config, self._figures = config, figures
        self.attempt = secrets.token_hex(4)
        """Names this run's download, so that each run without the data tries again."""
        self._missing: str | None = None

    def tree(self, download: TryDownload) -> str:
        """The folder that keeps generated baskets' results apart; empty for the real data."""
        try:
            self.real_copy(download)
        except InputError as error:
            if self._config.require_real_data:
                raise
            if not self._missing:
                self._missing = str(error)
                self.warn()
            return f"{GENERATED}/"
        return ""

    def real_copy(self, download: TryDownload) -> Path:
        """The Online Retail file, or an error that says how to get it."""
        folders, reason = [*self._config.data_dirs, CACHE], "downloading is switched off"
        if not online_retail.find_copy(folders) and self._config.may_download:
            reason = f"the download failed ({Path(download()).read_text().strip()})"
        if copy := online_retail.find_copy(folders):
            return copy
        searched = " or ".join(map(str, folders[:-1] or folders))
        raise InputError(
            f"Online Retail is not in {searched}, and {reason}.\n"
            f"To use the real data, save the file from {online_retail.PAGE}\n"
            f"in {folders[0]} (zip, xlsx or CSV), or let the download succeed, and run again."
        )

    def forget_attempt(self) -> None:
        (CACHE / f"attempt-{self.attempt}.txt").unlink(missing_ok=True)

    def warn(self) -> None:
        """Say so if the run uses generated baskets."""
        if not self._missing:
            return
        print(
            f"\nUSING GENERATED BASKETS, NOT THE REAL DATA. The figures go to "
            f"{self._figures}{GENERATED}/.\n{self._missing}\n",
            file=sys.stderr,
        )
