"""Generate the paper's synthetic stream and its patterns."""

from pathlib import Path

from pac.datasets.dataset import save_patterns, save_table
from pac.datasets.synthetic import generate_events, generate_patterns
from pac.jobs.launch import launch
from pac.study.config import Synthetic


def main(events: Path, patterns: Path, settings: str) -> None:
    given = Synthetic.model_validate_json(settings)
    save_table(generate_events(**given.model_dump(exclude={"patterns"})), events)
    drawn = generate_patterns(patterns=given.patterns, types=given.types, seed=given.seed)
    save_patterns([{"types": types} for types in drawn], patterns)


if __name__ == "__main__":
    launch(main)
