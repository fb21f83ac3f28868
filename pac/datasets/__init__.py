"""The benchmark's data: how each set is obtained or generated, and its patterns."""
