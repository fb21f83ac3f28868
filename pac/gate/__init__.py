"""The release gate: withhold any event that would complete a hard private match.

The gate shares no code with the matcher or the mechanisms, so that it can be trusted alone.
`matcher` decides one event at a time. It follows simple sequences with `plain` and all others with
`partial`, and asks `outer_negation` about a `!` at either end of a pattern.
`whole_stream` feeds it a stream that is held as arrays. docs/patterns.md argues that it is safe.
"""

from pac.gate.matcher import OnlineMatcher
from pac.gate.partial import PartialMatches, Start, in_reach
from pac.gate.whole_stream import admitted, completing

__all__ = ["OnlineMatcher", "PartialMatches", "Start", "admitted", "completing", "in_reach"]
