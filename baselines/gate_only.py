"""`gate-only`: leave every conflict to the release gate. The control for all other methods."""

from pac import Decide, Edit, Stream, TickPolicy, mechanism


@mechanism(shifts=False, policy_types_only=True)
def build(policy: TickPolicy, history: Stream) -> Decide:
    return lambda step: Edit(status="gave-up")
