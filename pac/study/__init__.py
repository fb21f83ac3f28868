"""Experiments: their settings, their runs and their statistics."""
