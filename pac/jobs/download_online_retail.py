"""Try to download Online Retail into the cache, and report how that went."""

from pathlib import Path

from pac.datasets.download import DownloadError, download
from pac.io.atomic import write_text
from pac.jobs.launch import launch
from pac.study.config import Download


def main(report: Path, settings: str) -> None:
    given = Download.model_validate_json(settings)
    try:
        saved = download(
            report.parent, url=given.url, timeout=given.timeout, attempts=given.attempts
        )
    except DownloadError as error:
        write_text(report, f"{error}\n")
    else:
        write_text(report, f"saved {saved}\n")


if __name__ == "__main__":
    launch(main)
