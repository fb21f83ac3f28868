def download_report():
    """Have the download tried, and return the file that says how it went."""
    return checkpoints.download_online_retail.get(attempt=plan.fallback.attempt).output[0]
