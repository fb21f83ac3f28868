"""Move between files, tables of cells as they were typed, and streams."""
