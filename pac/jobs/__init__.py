"""One program for each rule of the workflow, so that a rule depends on its own code alone."""
