"""Put the leaderboard between its two marks in a page."""

from pathlib import Path

from pac.io.atomic import write_text
from pac.jobs.launch import launch
from pac.model.errors import InputError

MARK = "<!-- The leaderboard, as `make reference` writes it. -->\n"


def main(leaderboard: Path, page: Path) -> None:
    parts = page.read_text(encoding="utf-8").split(MARK)
    if len(parts) != 3:
        raise InputError(f"{page} needs this line before and after the leaderboard: {MARK}")
    parts[1] = f"\n{leaderboard.read_text(encoding='utf-8')}\n"
    write_text(page, MARK.join(parts))


if __name__ == "__main__":
    launch(main)
