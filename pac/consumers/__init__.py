"""Give each of several consumers its part of one joint release.

Separate releases would show what moved. So one release is decided for all, and each consumer gets
some of its rows, perhaps under pseudonyms and encrypted. docs/consumers.md argues that it is safe.
"""
