"""Carry what a live stream holds over to a stream with other patterns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

from pac.driver.hand_over import DriverHandOver, unreleased_times
from pac.io.cells import Record, cell_text
from pac.live.reader import RecordReader
from pac.live.stream import LiveStream
from pac.live.transition import not_covered
from pac.model.errors import InputError, RejectedError
from pac.model.pattern import Pattern
from pac.model.policy import Policy, subtypes_of
from pac.model.stream import Event
from pac.model.tick_policy import without_conditions


@dataclass(frozen=True)
class HandOver:
    """When the parts of a change of policy take effect, as times in the stream's own spelling."""

    guaranteed_from: dict[str, str]
    """For each new hard pattern: no match is released that begins at this time or later."""
    hidden_until: dict[str, str]
    """For each private pattern that was removed or changed: it holds up to this time at least."""
    blockers_until: dict[str, str]
    """For each consumer that comes or goes under a negation: till about then it gets blockers."""
    consumers_added: tuple[str, ...] = ()
    consumers_removed: tuple[str, ...] = ()

    def notices(self) -> Iterator[str]:
        yield "the stream has passed to the new policy"
        for name in self.consumers_added:
            yield f"the consumer {name!r} is new"
        for name in self.consumers_removed:
            yield f"the consumer {name!r} is removed, and its file cannot be continued later"
        for name, time in self.guaranteed_from.items():
            yield f"{name!r} is guaranteed for the matches that begin at {time} or later"
        for name, time in self.hidden_until.items():
            yield f"the old pattern {name.removeprefix('old ')!r} stays hidden up to {time}"
        for name, time in self.blockers_until.items():
            yield f"{name} gets only the blockers of private patterns until {time} has passed"


def hand_over_times(
    stream: LiveStream, old: Policy, running: Policy, new: Policy
) -> tuple[HandOver, int | None]:
    """Return when a change takes effect, and the last tick for which `running` is needed, if any.

    The stream has just passed from the old policy to `running`, the one that holds meanwhile.
    """
    policy, start = stream.config.policy, stream.first_untouched_tick
    patterns = {pattern.name: pattern for pattern in policy.private}

    def spelt(tick: int) -> str:
        record: Record = {}
        stream.reader.times.write(record, tick)
        return " ".join(map(cell_text, record.values()))

    def end_of(name: str) -> int:
        if (longest := policy.longest(patterns[name])) is None:
            raise InputError(
                f"the old pattern {name!r} has no WITHIN and the windows count events, so no time "
                "can be stated at which it ends; keep it"
            )
        return start + longest

    def start_of(pattern: Pattern) -> int:
        # The consumers may lack the earlier blockers, and the gate may mistake their conditions.
        looks_back = any(each.leading for each in pattern.alternatives)
        return start + ((pattern.within or 0) if looks_back else 0)

    added = [patterns[name] for name in not_covered(new.private, old.private)]
    removed = {name: end_of(name) for name in running.private if name not in new.private}
    waiting = [name for name, each in running.consumers.items() if new.consumers.get(name) != each]
    until = max([*removed.values(), *map(end_of, patterns if waiting else ())], default=None)
    times = HandOver(
        {each.name: spelt(start_of(each)) for each in added if each.hard and stream.config.gate},
        {name: spelt(tick) for name, tick in removed.items()},
        dict.fromkeys(waiting, spelt(start if until is None else until)),
        tuple(name for name in new.consumers if name not in old.consumers),
        tuple(name for name in old.consumers if name not in new.consumers),
    )
    return times, until


def is_well_past(stream: LiveStream, tick: int) -> bool:
    """Return whether the stream's time is so late that events up to a tick are normally out."""
    config = stream.config
    wait = config.look_back + config.max_move + (config.delay or 0) + (config.longest_wait or 0)
    is_timed = not config.policy.counts_events
    return stream.now is not None and stream.now > tick + (wait if is_timed else config.max_move)


def may_release_by(stream: LiveStream, tick: int) -> bool:
    """Return whether an event that the driver holds could be released at or before a tick."""
    latest = tick + stream.config.max_move
    return any(time <= latest for time in unreleased_times(stream.driver.save()))


def carry_over(
    old: LiveStream, new: LiveStream, reader: RecordReader, policies: tuple[Policy, Policy]
) -> None:
    """Give a new stream all that an old one holds, and leave the old one as it is.

    `reader` is a spare one of the new stream, since reading changes a reader. `policies` are the
    old stream's and the new one's.
    """
    saved = old.save()
    if saved["earlier"]:
        raise InputError(
            "the lines that the earlier version wrote before it crashed are still in reach; go on "
            "with the old policy until a few windows have passed"
        )
    reader.fields.unseen = set()
    read = partial(_read_again, reader)
    new_type = cache(partial(_same_conditions, *policies))
    held = {id: read(record) for id, record in saved["held"]}
    retyped = old.driver.edits.retyped

    def event_type(event: Event) -> str:
        has_record = event.id in held and event.id not in retyped
        return held[event.id][0] if has_record else new_type(event.type)

    seen_fields = {*old.reader.fields.names} - old.reader.fields.unseen
    private = old.config.policy.sensitive_types
    seen_types = {*without_conditions(old.config.policy, private)} - old.absent_types
    driver = DriverHandOver(old.config, new.config, event_type, new_type).state(saved["driver"])
    early = []
    for tick, number, _, key, record in saved["early"]:
        type, record = read(record)
        early.append((tick, number, type, key, record))
    new.restore(
        saved
        | {
            "unseen": new.reader.fields.unseen - seen_fields,
            "absent": new.absent_types - set(map(policies[1].spell, seen_types)),
            "newly named": new.missing - (old.missing - old.newly_named),
            "early": early,
            "held": [(id, record) for id, (_, record) in held.items()],
            "driver": driver,
        }
    )
    new_fields = new.reader.fields.not_released_by(old.reader.fields)
    new.records.start_releasing(new_fields, new.first_untouched_tick)


def _read_again(reader: RecordReader, record: Record) -> tuple[str, Record]:
    """Return the new type of a held event, and its record with the fields that are now released."""
    try:
        batch = reader.read([record])
    except RejectedError as error:
        raise InputError(
            f"the new policy cannot read an event that is still held: {error}"
        ) from None
    assert batch is not None
    return batch.types[0], batch.records[0]


def _same_conditions(old: Policy, new: Policy, type: str) -> str:
    """Return a type of the new policy that meets the same of the conditions that both have.

    This is for events whose cells are gone. Only new patterns can see that the rest is a guess.
    """
    known = {}
    for subtypes in subtypes_of(old).values():
        for outcome, name in subtypes.names.items():
            if name == type:
                known, type = dict(zip(subtypes.conjunctions, outcome, strict=True)), subtypes.type
    if (split := subtypes_of(new).get(new.spell(type))) is None:
        return new.spell(type)
    return next(
        name
        for outcome, name in split.names.items()
        if all(
            known.get(tests, holds) == holds
            for tests, holds in zip(split.conjunctions, outcome, strict=True)
        )
    )
