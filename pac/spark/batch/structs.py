"""Give the fields of a struct columns of their own, and put the released ones back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from pac.io.paths import Path
from pac.model.errors import InputError
from pac.model.pattern import fold


def column_at(*path: str) -> Column:
    return sql.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


@dataclass(frozen=True)
class Flattening:
    paths: dict[str, Path]
    """Where each flat column comes from. Its name is that path, joined by dots."""

    @classmethod
    def of(cls, schema: StructType, names: Iterable[str]) -> Self:
        """Open each struct into which one of some dotted names leads."""
        wanted = [fold(str(name)) for name in names]

        def leaves(struct: StructType, outer: Path) -> Iterator[Path]:
            for field in struct.fields:
                path = (*outer, field.name)
                leads_in = any(name.startswith(fold(".".join(path)) + ".") for name in wanted)
                if leads_in and isinstance(field.dataType, StructType):
                    yield from leaves(field.dataType, path)
                else:
                    yield path

        paths = list(leaves(schema, ()))
        if len(by_name := {".".join(path): path for path in paths}) < len(paths):
            raise InputError("two columns have the same name")
        return cls(by_name)

    def flat(self, frame: DataFrame) -> DataFrame:
        return frame.select(*(column_at(*path).alias(name) for name, path in self.paths.items()))

    def flat_names(self, names: Iterable[str]) -> Iterator[str]:
        """Replace the name of each struct that was opened by those of its fields."""
        for name in names:
            fields = (n for n, path in self.paths.items() if len(path) > 1)
            yield from [n for n in fields if fold(n).startswith(f"{fold(str(name))}.")] or [name]

    def nested(self, frame: DataFrame) -> DataFrame:
        """Put some of the flat columns back. A struct gets only the fields that are among them."""

        def fields(paths: Iterable[Path], depth: int) -> Iterator[Column]:
            for name, group in groupby(paths, lambda path: path[depth]):
                inside = list(group)
                if len(inside[0]) == depth + 1:
                    yield column_at(".".join(inside[0])).alias(name)
                else:
                    yield sql.struct(*fields(inside, depth + 1)).alias(name)

        return frame.select(*fields((self.paths[name] for name in frame.columns), 0))
