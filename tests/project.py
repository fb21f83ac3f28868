"""Run the workflow in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pac

ROOT = Path(__file__).parents[1]


@cache
def compile_mechanisms():
    events = pac.read(ROOT / "examples/events.csv")
    for mechanism in "stealth", "optimal":
        pac.protect(events, ROOT / "examples/policy.yaml", mechanism=mechanism)


def copy_package(folder):
    """Copy what a build of the package needs."""
    for name in "pac", "baselines":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    return folder


def tutorial_steps():
    return re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/studies.md").read_text(), re.M | re.S)


class Project:
    """A copy whose sources can be edited, and whose results are nobody's."""

    def __init__(self, folder):
        self.folder = folder
        compile_mechanisms()
        # The copy keeps the files' times, so the caches of Python and of numba hold for it too.
        for name in "pac", "workflow", "profiles", "examples":
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.tmp*"))
        shutil.copytree(ROOT / "baselines", folder / "pac_baselines")
        for name in "Snakefile", "environment.yml":
            shutil.copy(ROOT / name, folder)
        # No test may reach a real address, even by mistake.
        config = folder / "workflow/config.yaml"
        config.write_text(re.sub(r"https://\S+", "file:///nowhere", config.read_text()))

    def start(self, *config, options=()):
        command = [sys.executable, "-m", "snakemake", *options, "--cores", "all", "--config"]
        return subprocess.Popen(
            [*command, "data_dirs=[data/raw]", *config],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *config, options=(), fails=False):
        with self.start(*config, options=options) as process:
            output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def planned(self, config="scale=quick", *more):
        """How many jobs of each rule a run would start, and the mechanisms that they run."""
        output = self.run(config, *more, options=["--dry-run"])
        rules = Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))
        return rules, set(re.findall(r"job=[\w-]+/([\w-]+)/", output))

    @contextmanager
    def edited(self, name, old="\n", new="\n\n"):
        path = self.folder / name
        text, stat = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new, 1))
        try:
            yield
        finally:
            path.write_text(text)
            os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    def keep_one_small_study(self, dataset="online-retail", title="Small"):
        shutil.rmtree(self.folder / "workflow/studies")
        (self.folder / "workflow/studies").mkdir()
        (self.folder / "workflow/studies/small.yaml").write_text(
            f"datasets: [{dataset}]\nmechanisms: [gate-only]\ngrid: {{public: [10, 40]}}\n"
            "settings: {window: 1000}\n"
            f"figures: {{small: {{title: '{title}', x: public, y: [qos]}}}}\n"
        )
        (self.folder / "workflow/claims.yaml").write_text("")
