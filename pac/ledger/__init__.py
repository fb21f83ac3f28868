"""Release a log again, as it grows, without contradicting what was released of it before."""
