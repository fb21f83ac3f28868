"""Protect a Spark DataFrame in parts, each of which has all the rows of some keys.

`run` and what it uses do not import PySpark, and so can be tested without it.
"""
