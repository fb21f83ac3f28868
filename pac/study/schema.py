"""A study: data sets, mechanisms, a grid of settings, and the figures to draw from them."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from pac import registry
from pac.driver.setup import Unresolved
from pac.model.duration import Clock
from pac.model.errors import InputError, unknown
from pac.model.schema import Name, Schema
from pac.model.tick_policy import TickPolicy

Measure = Literal["utility", "qos", "false_positives", "false_negatives", "exposed", "withheld"]


class Point(Schema):
    """The settings of one run. Epsilon and windows are in the data set's unit."""

    private: PositiveInt = 10
    public: Annotated[int, Field(ge=0)] = 90
    criticality: Annotated[float, Field(ge=0, le=1)] = 1.0
    epsilon: NonNegativeFloat = 0.0
    window: PositiveFloat | None = None
    hop: PositiveFloat | None = None
    delay: str = "0"
    unresolved: Unresolved = "drop"

    @model_validator(mode="after")
    def _check(self) -> Self:
        TickPolicy(private=()).look_ahead(self.delay, Clock())
        return self


class Figure(Schema):
    """Measures over one axis of the grid, with a panel for each value of another."""

    title: str
    x: str
    y: Annotated[tuple[Measure, ...], Field(min_length=1)]
    panels: str | None = None
    against: Annotated[dict[str, str], Field(max_length=1)] = {}
    """Also show the first measure's paired difference from one mechanism, or one value of `x`."""
    log_x: bool = False


class Study(Schema):
    datasets: Annotated[tuple[Literal["online-retail", "synthetic"], ...], Field(min_length=1)]
    mechanisms: Annotated[tuple[str, ...], Field(min_length=1)]
    settings: Point = Point()
    grid: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = {}
    figures: dict[Name, Figure] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.mechanisms:
            registry.locate(name)
        for what, listed in (
            ("datasets", self.datasets),
            ("mechanisms", self.mechanisms),
            ("grid", list(self.points())),
        ):
            if len(set(listed)) < len(listed):
                raise InputError(f"{what}: a value appears twice")
        if any(point.hop and not point.window for point in self.points()):
            raise InputError("a hop needs a window")
        for name, figure in self.figures.items():
            try:
                self._check_figure(figure)
            except InputError as error:
                raise InputError(f"figures.{name}: {error}") from None
        return self

    def _check_figure(self, figure: Figure) -> None:
        axes = [*self.grid, *(["dataset"] if len(self.datasets) > 1 else [])]
        if figure.x not in self.grid:
            raise unknown("grid axis", figure.x, self.grid)
        if figure.panels not in (None, *axes):
            raise unknown("grid axis", str(figure.panels), axes)
        choices = {"mechanism": self.mechanisms, figure.x: tuple(map(str, self.grid[figure.x]))}
        for axis, value in figure.against.items():
            if axis not in choices:
                raise unknown("axis for `against`", axis, choices)
            if value not in choices[axis]:
                raise unknown(axis, value, choices[axis])
        if hidden := [axis for axis in axes if axis not in (figure.x, figure.panels)]:
            raise InputError(f"{hidden[0]} varies, so it has to be `x` or `panels`")

    def points(self) -> Iterator[Point]:
        """The settings with each combination of the grid's values."""
        for values in product(*self.grid.values()):
            changed = dict(zip(self.grid, values, strict=True))
            yield Point.from_dict(self.settings.model_dump() | changed, source="grid")

    def with_grid_ends(self) -> Self:
        """The study with only the ends of each axis, and what its figures compare against."""
        needed = {pair for figure in self.figures.values() for pair in figure.against.items()}
        grid = {
            axis: tuple(
                v for v in values if v in (values[0], values[-1]) or (axis, str(v)) in needed
            )
            for axis, values in self.grid.items()
        }
        return self.model_copy(update={"grid": grid})
