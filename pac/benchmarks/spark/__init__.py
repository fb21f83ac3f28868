"""Measure `pac.spark` on a cluster of separate processes on this machine."""
