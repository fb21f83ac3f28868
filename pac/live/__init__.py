"""Hide private patterns in a live stream.

`Filter` is the public class, and uses no files or signals: `pipe` adds those for `pac stream`.
A filter's state is a `LiveRun`. Its first event starts a `LiveStream`, which reads each event with
a `RecordReader` and hands it to the driver. `HeldRecords` rebuilds those that the driver releases.
"""
