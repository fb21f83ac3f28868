"""Hide private patterns in a query of Spark's Structured Streaming.

`query` builds the query, and `columns` converts Spark's rows to JSON lines and back. `plan` settles
what all groups of keys share. On the executors, `intake` addresses each row to its group, and
`group` runs one group's filter. `capacity` says how many executors are needed.
"""
