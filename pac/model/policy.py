"""Define the policy as a user writes it, and convert it into ticks."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from os import PathLike
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from pac.model import limits
from pac.model.calendar import Calendar
from pac.model.choices import DateOrder, DecimalMark, EpochUnit
from pac.model.consumer_settings import ConsumerSettings, check_consumers, refuse_unsafe_parts
from pac.model.duration import MAX_TICKS, Clock, Duration
from pac.model.errors import InputError, error_context
from pac.model.hierarchy import accepting_members, check_variants, members_by_type
from pac.model.language.syntax import EventTest, walk
from pac.model.negation_mixes import refuse_unsafe_mixes
from pac.model.pattern import Pattern, Query, fold, with_alternatives
from pac.model.schema import Name, Schema, as_list
from pac.model.subtypes import Subtypes, subtypes_by_type
from pac.model.tick_policy import TickPolicy
from pac.model.type_rule import Condition, parse_rule, rule_settings, with_codes
from pac.model.window import LocalDays, Window
from pac.model.zone import DAY, checked_name

Span = Annotated[Duration, PlainValidator(Duration.parse), PlainSerializer(str)]
Rule = Annotated[tuple[Condition, ...], PlainValidator(parse_rule), PlainSerializer(rule_settings)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Transition = Literal["start", "complete"]
_Value = TypeVar("_Value")


class Columns(Schema):
    """The columns that hold each part of an event. For None, a usual name is looked for."""

    time: Annotated[Names, Field(min_length=1)] | None = None
    type: Annotated[Names, Field(min_length=1)] | None = None
    key: Names | None = None
    """If the list is empty, all events have the same key."""
    names: Names = ()
    """The names of the columns of a file that has no header."""
    end: str | None = None
    """The time at which an event ends. It is shifted with the event."""
    transition: str | None = None
    """Says whether a row is an activity's start or its completion."""


class WindowSetting(Schema):
    """The policy's `window`: a size in `time` or in `events`, and a `hop` that defaults to it."""

    time: Span | None = None
    events: Annotated[int, Field(gt=0, lt=MAX_TICKS)] | None = None
    hop: Span | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.time is None) == (self.events is None):
            raise InputError("give either `time` or `events`")
        if any(span and not span.amount for span in (self.time, self.hop)):
            raise InputError("the size and the hop must be above 0")
        if self.events and self.hop and (self.hop.has_unit or self.hop.amount.denominator != 1):
            raise InputError("the hop of a count window is a whole number of events")
        return self

    def in_ticks(self, clock: Clock, calendar: Calendar | None = None) -> Window:
        """Return the window in ticks or, for a count window, in positions."""
        if self.time is None:
            events = self.events or 0
            return Window("events", events, Clock().ticks(self.hop) if self.hop else events)
        size, hop = clock.exact(self.time), clock.exact(self.hop or self.time)
        parts = math.lcm(size.denominator, hop.denominator)
        if max(size, hop) * parts > MAX_TICKS:
            raise InputError("window: the size and the hop have too many digits")
        in_parts = int(size * parts), int(hop * parts), parts
        in_days = not any(span * clock.tick % DAY for span in (size, hop))
        if in_days and calendar and calendar.declared:
            return LocalDays("time", *in_parts, calendar=calendar)
        return Window("time", *in_parts)


class _Entry(Schema):
    """A pattern with its settings. The pattern's text alone is a short form of it."""

    pattern: Annotated[Query, PlainValidator(Query.parse), PlainSerializer(str)]

    @classmethod
    def expand(cls, value: object) -> object:
        text = value.get("pattern") if isinstance(value, Mapping) else value
        if isinstance(text, str) and "(" in text and not {",", ")"}.intersection(text):
            raise InputError(
                "put the pattern in quotes: YAML cuts it at ` #` and, inside { }, at each comma"
            )
        return {"pattern": value} if isinstance(value, str) else value


class Public(_Entry):
    weight: Annotated[float, Field(ge=0, le=1e9)] = 1.0
    """What each match is worth to the consumer."""


class Private(_Entry):
    criticality: Annotated[float, Field(ge=0, le=1)] = 1.0
    """How bad it is to release a match: 1 forbids it, and 0 makes it free."""


class PartialPolicy(Schema):
    """A policy that may have no private pattern yet. That is enough to read a table."""

    columns: Columns = Columns()
    """Which columns hold the time, the type and the key."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/03."""
    epoch: EpochUnit | None = None
    """The unit of times that are given as numbers since the Unix epoch."""
    decimal: DecimalMark | None = None
    """The decimal mark of the table's numbers."""
    timezone: Annotated[str, AfterValidator(checked_name)] | None = None
    """The zone in which times without an offset are local, such as Europe/Berlin."""
    lifecycle: Transition | None = None
    """If set, only the rows with this transition are events."""
    types: dict[str, Rule] = {}
    """Rules that derive an event's type from its row. The first rule that fits wins."""
    tick: Span | None = None
    """The unit in which times are counted and shifted. By default, the input's resolution."""
    window: WindowSetting | None = None
    """If set, all the events of a match have to lie in one window."""
    epsilon: dict[str, Span] | None = None
    """The largest shift of an event, by type. `default` is for all other types."""
    public: dict[str, Public] = {}
    """The patterns whose matches the consumer should still find, by name."""
    private: dict[str, Private] = {}
    """The patterns to hide, by name."""
    causal: tuple[tuple[str, str], ...] = ()
    """Pairs of types (cause, effect) whose events must not swap."""
    generalise: dict[str, str] = {}
    """For a type, the more general one that a mechanism may give its events."""
    consumers: dict[Name, ConsumerSettings] = {}
    """The services that each get a part of one joint release, by name."""

    @field_validator("epsilon", mode="before")
    @classmethod
    def _one_epsilon_is_the_default(cls, value: object) -> object:
        if not isinstance(value, Mapping):
            return {"default": value}
        names = {fold(str(name)): name for name in value}
        if len(names) < len(value):
            raise InputError("a type appears twice")
        return {"default" if key == "default" else name: value[name] for key, name in names.items()}

    @field_validator("causal", mode="before")
    @classmethod
    def _causal_is_pairs(cls, value: object) -> object:
        listed = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in listed):
            raise InputError("expected a list of pairs, as in [[cause, effect]]")
        return value

    @field_validator("generalise", mode="before")
    @classmethod
    def _generalise_is_pairs(cls, value: object) -> object:
        if not isinstance(value, Mapping) or not all(
            isinstance(name, str | int | float) and str(name).strip()
            for name in (*value, *value.values())
        ):
            raise InputError("give each type one general type, as in {insulin: medication}")
        if len({fold(str(name)) for name in value}) < len(value):
            raise InputError("a type appears twice")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        limits.require_at_most(limits.PATTERNS, len(self.public) + len(self.private), "patterns")
        if both := sorted(self.public.keys() & self.private.keys()):
            raise InputError(f"{both[0]!r} names both a public and a private pattern")
        if self.tick and not self.tick.amount:
            raise InputError("tick: must be above 0")
        if self.generalise or any(each.syntax or each.strategy for each in self._queries):
            self._refuse_named_subtypes()
            private = untimed_patterns(self)[: len(self.private)]
            check_variants(private)
            refuse_unsafe_mixes([pattern for pattern in private if pattern.hard])
        if self.consumers:
            check_consumers(self.consumers, self.public)
            private = untimed_patterns(self)[: len(self.private)]
            refuse_unsafe_parts(private, counts_events=has_count_windows(self))
        return self

    def _refuse_named_subtypes(self) -> None:
        """Refuse a name such as `G[value > 1]` outside a step. Other conditions would split it."""
        for name in self._spellings.values():
            if (type := self.spell(name.partition("[")[0])) in self._subtypes and "[" in name:
                raise InputError(
                    f"{name!r} is used as the name of a type, but a condition holds only in a "
                    f"pattern's step, without quotes; name {type!r}, or derive a type under `types`"
                )

    @property
    def _entries(self) -> dict[str, _Entry]:
        return {**self.private, **self.public}

    @property
    def _queries(self) -> list[Query]:
        return [entry.pattern for entry in self._entries.values()]

    @property
    def _hierarchy(self) -> dict[str, str]:
        return {self.spell(type): self.spell(general) for type, general in self.generalise.items()}

    @cached_property
    def _subtypes(self) -> dict[str, Subtypes]:
        nodes = (node for query in self._queries if query.syntax for node in walk(query.syntax))
        return subtypes_by_type(
            EventTest(type, node.conditions)
            for node in nodes
            if isinstance(node, EventTest) and node.conditions
            for type in with_members(self, [node.type])
        )

    def _types_of(self, test: EventTest) -> list[str]:
        """Return the types or subtypes of the events that pass a test, without plain members."""
        type = self.spell(test.type)
        if test.conditions:
            tested = (self._subtypes[each] for each in with_members(self, [type]))
            return [name for each in tested for name in each.meeting(test.conditions)]
        return self._subtypes[type].meeting(()) if type in self._subtypes else [type]

    def _of_subtypes(self, by_type: Mapping[str, _Value]) -> dict[str, _Value]:
        """Give each subtype the value that its type has."""
        pairs = by_type.items()
        return {name: value for type, value in pairs for name in self._types_of(EventTest(type))}

    def _pattern(self, name: str, clock: Clock | None = None) -> Pattern:
        """Return one of the patterns. Without a clock, it lacks its WITHIN."""
        entry = self.private[name] if name in self.private else self.public[name]
        query, settings = entry.pattern, entry.model_dump(exclude={"pattern"})
        within = clock.ticks(query.within) if clock and query.within else None
        split = [t for t in dict.fromkeys(map(self.spell, query.types)) if t in self._subtypes]
        why = f", where the conditions of all patterns split {', '.join(split)}" if split else ""
        with error_context(f"the pattern {name!r}{why}"):
            alternatives = query.expand(self._types_of)
        return with_alternatives(Pattern(name, (), within, query=query, **settings), alternatives)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = [name for query in self._queries for name in query.types]
        names += [*self.types, *(name for pair in self.causal for name in pair)]
        names += [name for name in self.epsilon or () if name != "default"]
        names += [name for pair in self.generalise.items() for name in pair]
        return {fold(name): name.strip() for name in reversed(names)}

    def spell(self, type: str) -> str:
        """Return a type's name as the policy first spells it, so that equal types compare equal."""
        return self._spellings.get(fold(type), type.strip())

    def to_dict(self) -> dict[str, Any]:
        """Return the settings from which `from_dict` makes this policy."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def with_epsilon(self, epsilon: object) -> Self:
        """Return the policy with one epsilon for every type. None leaves it unchanged."""
        if epsilon is None:
            return self
        return self.model_copy(update={"epsilon": {"default": Duration.parse(epsilon)}})

    @property
    def wants_dates(self) -> bool | None:
        """Whether its durations have units, and so need dates. None if it has none above 0."""
        spans = [self.tick, *(self.epsilon or {}).values()]
        spans += [query.within for query in self._queries]
        spans += [self.window.time] if self.window else []
        return max((span.has_unit for span in spans if span and span.amount), default=None)

    def in_ticks(self, clock: Clock) -> TickPolicy:
        """Return the policy with every duration converted into the clock's ticks."""
        if self.timezone and clock.dates is False:
            raise InputError("times are plain numbers, so the policy takes no `timezone`")
        ticks = {name: clock.ticks(span) for name, span in (self.epsilon or {}).items()}
        declared = bool(self.timezone) and clock.zone != "UTC"
        calendar = Calendar(clock.zone, clock.tick, declared) if clock.dates else None
        pairs = (product(*map(self._types_of, map(EventTest, pair))) for pair in self.causal)
        return TickPolicy(
            public=tuple(self._pattern(name, clock) for name in self.public),
            private=tuple(self._pattern(name, clock) for name in self.private),
            window=self.window.in_ticks(clock, calendar) if self.window else None,
            epsilon=ticks.pop("default", 0),
            epsilon_by_type=self._of_subtypes(ticks),
            causal=frozenset((cause, effect) for each in pairs for cause, effect in each),
            calendar=calendar,
            generalise=self._of_subtypes(self._hierarchy),
            subtypes={type: tuple(each.meeting(())) for type, each in self._subtypes.items()},
        )


class Policy(PartialPolicy):
    """What to hide and what to keep. Make one with `Policy.load` or `Policy.from_dict`."""

    private: Annotated[dict[str, Private], Field(min_length=1)] = Field(...)


PolicyLike = PartialPolicy | Mapping[str, object] | str | PathLike[str]
_Kind = TypeVar("_Kind", bound=PartialPolicy)


def has_count_windows(policy: PartialPolicy) -> bool:
    """Return whether the windows count events: `TickPolicy.counts_events`, with no tick needed."""
    return policy.window is not None and policy.window.events is not None


def with_members(policy: PartialPolicy, types: Iterable[str]) -> list[str]:
    """Return the types as the policy spells them, each followed by its members."""
    below = members_by_type(policy._hierarchy)
    return [each for type in map(policy.spell, types) for each in (type, *below.get(type, ()))]


def untimed_patterns(policy: PartialPolicy) -> list[Pattern]:
    """Return the private patterns and then the public ones, without their WITHIN."""
    below = members_by_type(policy._of_subtypes(policy._hierarchy))
    return [accepting_members(policy._pattern(name), below) for name in policy._entries]


def types_passing(policy: PartialPolicy, test: EventTest) -> list[str]:
    """Return the types or subtypes of the events that pass a test of one of the patterns."""
    types = with_members(policy, [test.type])
    return [name for type in types for name in policy._types_of(replace(test, type=type))]


def subtypes_of(policy: PartialPolicy) -> Mapping[str, Subtypes]:
    """Return the subtypes of each type on which a pattern puts a condition."""
    return policy._subtypes


def cell_rules(policy: PartialPolicy) -> dict[str, tuple[Condition, ...]]:
    """Return the rules under `types` and the patterns' conditions, by their names in messages."""
    rules = {f"types.{name}": rule for name, rule in with_codes(policy.types).items()}
    return rules | {n: rule for each in policy._subtypes.values() for n, rule in each.rules.items()}


def as_policy(policy: PolicyLike | None, kind: type[_Kind]) -> _Kind:
    """Return a policy of the class `kind`, given a path, a mapping or another policy."""
    if isinstance(policy, str | PathLike):
        return kind.load(policy)
    if isinstance(policy, PartialPolicy) and not isinstance(policy, kind):
        policy = policy.to_dict()
    return kind.from_dict({} if policy is None else policy, source="policy")
