"""`optimal`: shifts and drops chosen together. docs/optimal.md has the argument."""
