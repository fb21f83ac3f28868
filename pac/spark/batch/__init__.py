"""Protect a Spark DataFrame in parts, each of which has all the rows of some keys.

Only `protecting`, `parts` and `pickling` import PySpark, so the rest can be tested without it.
"""
