"""Hide private patterns in a query of Spark's Structured Streaming.

`query` builds the query, and `columns` converts Spark's rows to JSON lines and back. `plan` settles
what all groups of keys share. `group` is the function that Spark calls with one group's rows and
state, and needs no Spark. `capacity` says how many executors a query needs.
"""
