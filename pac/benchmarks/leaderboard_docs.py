"""Put the leaderboard's headlines into the docs. `make reference` runs this module."""

from pathlib import Path

from pac.benchmarks.docs_tables import replace_marked, run_as_command
from pac.benchmarks.leaderboard import rank
from pac.benchmarks.leaderboard_decisions import compare_rankings
from pac.benchmarks.leaderboard_tables import headline
from pac.study.statistics import read_runs

MARK = "<!-- The leaderboard, as `make reference` writes it. -->\n"


def copy_headlines(runs_csv: Path, docs: Path) -> None:
    """Replace the text between the marks in the pages on the leaderboard and on decisions."""
    runs = read_runs(runs_csv)
    verdicts = "\n\n".join(comparison.verdict for comparison in compare_rankings(runs))
    replace_marked(docs / "leaderboard.md", MARK, f"\n{headline(rank(runs))}\n")
    replace_marked(docs / "decisions.md", MARK, f"\n{verdicts}\n")


if __name__ == "__main__":
    run_as_command(copy_headlines)
