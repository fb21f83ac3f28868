"""The policy as a user writes it."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PlainValidator, field_validator, model_validator

from pac.model.duration import MAX_TICKS, Clock, Duration
from pac.model.errors import InputError
from pac.model.pattern import Pattern, Query, fold
from pac.model.schema import Schema, as_list
from pac.model.tick_policy import TickPolicy
from pac.model.type_rule import Condition, parse_rule
from pac.model.window import Window

Span = Annotated[Duration, PlainValidator(Duration.parse)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)]


class Columns(Schema):
    """Where a table keeps each part of an event. Without `key`, a column of that name is used."""

    time: Names = ("time",)
    type: Names = ("type",)
    key: Names | None = None


class WindowSetting(Schema):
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

    def in_ticks(self, clock: Clock) -> Window:
        if self.time is None:
            events = self.events or 0
            return Window("events", events, Clock().ticks(self.hop) if self.hop else events)
        size, hop = clock.exact(self.time), clock.exact(self.hop or self.time)
        parts = math.lcm(size.denominator, hop.denominator)
        if max(size, hop) * parts > MAX_TICKS:
            raise InputError("window: the size and the hop have too many digits")
        return Window("time", int(size * parts), int(hop * parts), parts)


class _Entry(Schema):
    pattern: Annotated[Query, PlainValidator(Query.parse)]

    @classmethod
    def expand(cls, value: object) -> object:
        text = value.get("pattern") if isinstance(value, Mapping) else value
        if isinstance(text, str) and "(" in text and not {",", ")"}.intersection(text):
            raise InputError("inside { }, put the pattern in quotes, or YAML cuts it at each comma")
        return {"pattern": value} if isinstance(value, str) else value


class Public(_Entry):
    weight: Annotated[float, Field(ge=0, le=1e9)] = 1.0


class Private(_Entry):
    criticality: Annotated[float, Field(ge=0, le=1)] = 1.0


class Policy(Schema):
    """What to hide and what to keep. Make one with `Policy.load` or `Policy.from_dict`."""

    columns: Columns = Columns()
    types: dict[str, Annotated[tuple[Condition, ...], PlainValidator(parse_rule)]] = {}
    tick: Span | None = None
    window: WindowSetting | None = None
    epsilon: dict[str, Span] | None = None
    public: dict[str, Public] = {}
    private: Annotated[dict[str, Private], Field(min_length=1)]
    causal: tuple[tuple[str, str], ...] = ()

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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if both := sorted(self.public.keys() & self.private.keys()):
            raise InputError(f"{both[0]!r} names both a public and a private pattern")
        if self.tick and not self.tick.amount:
            raise InputError("tick: must be above 0")
        return self

    @cached_property
    def _spellings(self) -> dict[str, str]:
        entries = [*self.private.values(), *self.public.values()]
        names = [name for entry in entries for name in entry.pattern.types]
        names += [*self.types, *(name for pair in self.causal for name in pair)]
        names += [name for name in self.epsilon or () if name != "default"]
        return {fold(name): name.strip() for name in reversed(names)}

    def spell(self, type: str) -> str:
        """A type's name as the policy first writes it, so that equal types get equal names."""
        return self._spellings.get(fold(type), type.strip())

    def in_ticks(self, clock: Clock, *, epsilon: object = None) -> TickPolicy:
        """Resolve every duration. `epsilon` replaces the policy's own, for every type."""
        spans = (self.epsilon or {}) if epsilon is None else {"default": Duration.parse(epsilon)}
        ticks = {name: clock.ticks(span) for name, span in spans.items()}

        def pattern(name: str, entry: _Entry, **worth: float) -> Pattern:
            types, within = tuple(map(self.spell, entry.pattern.types)), entry.pattern.within
            return Pattern(name, types, clock.ticks(within) if within else None, **worth)

        return TickPolicy(
            public=tuple(pattern(n, e, weight=e.weight) for n, e in self.public.items()),
            private=tuple(
                pattern(n, e, criticality=e.criticality) for n, e in self.private.items()
            ),
            window=self.window.in_ticks(clock) if self.window else None,
            epsilon=ticks.pop("default", 0),
            epsilon_by_type={self.spell(name): bound for name, bound in ticks.items()},
            causal=frozenset((self.spell(a), self.spell(b)) for a, b in self.causal),
        )
