"""Run a mechanism over a stream: cut windows, check edits, and release through the gate."""
