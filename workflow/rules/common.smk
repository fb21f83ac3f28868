import re


def download_report():
    """Have the download tried, and return the file that says how it went."""
    return checkpoints.download_online_retail.get(attempt=plan.fallback.attempt).output[0]


def one_of(names):
    """A wildcard's constraint. With no names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def figure_files(name, *ends, caption, category, label=None):
    """A figure's outputs, each with its place in the report."""

    def output(end):
        path, text = f"{plan.figures}{{tree}}{name}.{end}", f"../report/{caption}.rst"
        labels = lambda wildcards: {"figure": label(wildcards) if label else name, "format": end}
        return report(path, caption=text, category=category, labels=labels)

    return [output(end) for end in ends]


def verdicts(name):
    """An output about a target's claims, with its place in the report."""
    path = f"{plan.results}{{tree}}{{part}}{name}"
    return report(path, caption="../report/claims.rst", category="Claims")


def flink_file(name):
    """An output of the target `flink`, with its place in the report."""
    path = f"{plan.results}{{tree}}{FLINK}{name}"
    return report(path, caption="../report/flink.rst", category="Flink")


def benchmark_tables(target, tables):
    return [f"{plan.results}{{tree}}{target}/{table}.csv" for table in tables]
