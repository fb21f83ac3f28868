import re


def download_report():
    """Have the download tried, and return the file that says how it went."""
    return checkpoints.download_online_retail.get(attempt=plan.fallback.attempt).output[0]


def one_of(names):
    """A wildcard's constraint. With no names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"
