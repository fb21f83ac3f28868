"""The `pac` command."""
