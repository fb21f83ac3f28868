"""Find the matches of a pattern: counted on whole streams, listed within one step."""
