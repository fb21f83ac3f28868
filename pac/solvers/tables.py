"""Give compiled code many growing tables through one pointer.

numba's own lists and structures count references, and a tuple of arrays is copied at each call.
Either would take most of a search's time. Compiled code cannot allocate, so a full table raises
an error, on which Python enlarges it and starts again.
"""

# numba has no annotations for its extension interface.
# mypy: allow-untyped-calls, allow-untyped-decorators

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import make_array, populate_array
from numpy.typing import NDArray

Row = TypeVar("Row")

# The cells that describe a table.
_ADDRESS, _LENGTH, _CAPACITY, _CELLS = range(4)
_FIRST_CAPACITY = 4096
_INT = ir.IntType(64)
_COMPILED_ONLY = "only compiled code can call this"


class TableFullError(Exception):
    """Compiled code tried to add a row to a full table. See `Tables.grow`."""


class Table(Generic[Row]):
    """Whole numbers, or records of them. Compiled code may index it, with a check of the bounds."""

    def __init__(self, dtype: np.dtype[Any], cells: NDArray[np.int64]) -> None:
        self._cells, self._array = cells, np.empty(0, dtype)
        self.reserve(_FIRST_CAPACITY)

    def __len__(self) -> int:
        return int(self._cells[_LENGTH])

    def __getitem__(self, index: int) -> Row:
        return cast(Row, self.array[index])

    def __setitem__(self, index: int, row: Row) -> None:
        raise NotImplementedError(_COMPILED_ONLY)

    @property
    def array(self) -> NDArray[Any]:
        """A view of the rows."""
        return self._array[: self._cells[_LENGTH]]

    @property
    def capacity(self) -> int:
        return len(self._array)

    def fill(self, rows: NDArray[Any]) -> None:
        self.reserve(len(rows))
        self._array[: len(rows)], self._cells[_LENGTH] = rows, len(rows)

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            rows, self._array = self.array, np.empty(capacity, self._array.dtype)
            self._array[: len(rows)] = rows
            self._cells[_ADDRESS], self._cells[_CAPACITY] = self._array.ctypes.data, capacity


def record(fields: str) -> np.dtype[np.void]:
    """Return the type of a row that has a whole number under each of these names."""
    return np.dtype((np.record, np.dtype([(name, "i8") for name in fields.split()], align=True)))


def table(dtype: np.dtype[np.void] | None = None) -> Table[Any]:
    """Declare a table of records, or by default of whole numbers, in a subclass of `Tables`."""
    return cast(Table[Any], np.dtype(np.int64) if dtype is None else dtype)


class Number:
    """Declares a whole number in a subclass of `Tables`."""

    cell: int

    def __get__(self, tables: "Tables", kind: type) -> int:
        return int(tables.cells.item(self.cell))

    def __set__(self, tables: "Tables", value: int) -> None:
        tables.cells[self.cell] = value


class Tables:
    """Has a `table` or a `Number` for each that a subclass declares. Compiled code reads both."""

    def __init__(self) -> None:
        kind: type = type(self)
        self._numba_type_, size = _layout(kind)
        self.cells = np.zeros(size, np.int64)
        self.address = self.cells.ctypes.data
        for name, (cell, row) in self._numba_type_.members.items():
            if row is not None:
                setattr(self, name, Table(getattr(self, name), self.cells[cell : cell + _CELLS]))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the addresses. In a copy, they would point to memory that is not its own."""
        members = ((name, getattr(self, name)) for name in self._numba_type_.members)
        return {n: (m.capacity, m.array) if isinstance(m, Table) else m for n, m in members}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tables.__init__(self)
        for name, saved in state.items():
            if isinstance(member := getattr(self, name), Table):
                member.reserve(saved[0])
                member.fill(saved[1])
            else:
                setattr(self, name, saved)

    def grow(self) -> None:
        """Make more room in each table that is over half full."""
        for each in vars(self).values():
            if isinstance(each, Table) and 2 * len(each) > each.capacity:
                each.reserve(4 * each.capacity)


def add(table: Table[Any]) -> int:
    """Add a row of zeros, and return its index."""
    raise NotImplementedError(_COMPILED_ONLY)


def append(table: Table[int], value: int) -> None:
    raise NotImplementedError(_COMPILED_ONLY)


def truncate(table: Table[Any], length: int) -> None:
    """Keep only so many rows. The table has to have them."""
    raise NotImplementedError(_COMPILED_ONLY)


def rows(table: Table[Row], start: int = 0, stop: int = 0) -> list[Row]:
    """Return a view to loop over: of all the rows or, given both ends, of those between them."""
    raise NotImplementedError(_COMPILED_ONLY)


# The rest teaches numba these types. Each is a pointer to its cells.


class _TableType(types.Type):
    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Table({row})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Table", (self.row,)


class _TablesType(types.Type):
    def __init__(self, name: str, members: dict[str, tuple[int, Any]]) -> None:
        self.members = members
        """The first cell of each member, and for a table the type of its rows."""
        super().__init__(name)


@cache
def _layout(kind: type) -> tuple[_TablesType, int]:
    """Return numba's type for a subclass of `Tables`, and the number of its cells."""
    members: dict[str, tuple[int, Any]] = {}
    size = 0
    for name, member in vars(kind).items():
        if isinstance(member, Number):
            members[name], member.cell, size = (size, None), size, size + 1
        elif isinstance(member, np.dtype):
            members[name], size = (size, from_dtype(member)), size + _CELLS
    return _TablesType(kind.__name__, members), size


@register_model(_TableType)
@register_model(_TablesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _INT.as_pointer())


@unbox(_TablesType)
def _unbox(kind: Any, tables: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(tables, "address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _INT.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Members(AttributeTemplate):
    key = _TablesType

    def generic_resolve(self, kind: _TablesType, name: str) -> Any:  # type: ignore[override]
        _, row = kind.members[name]
        return types.int64 if row is None else _TableType(row)


def _cell(builder: Any, cells: Any, number: int) -> Any:
    return builder.gep(cells, [_INT(number)])


@lower_getattr_generic(_TablesType)
def _get_member(context: Any, builder: Any, kind: _TablesType, cells: Any, name: str) -> Any:
    cell, row = kind.members[name]
    pointer = _cell(builder, cells, cell)
    return builder.load(pointer) if row is None else pointer


@lower_setattr_generic(_TablesType)
def _set_number(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, args[1], given, types.int64)
    builder.store(value, _cell(builder, args[0], kind.members[name][0]))


def _operation(function: Any, *arguments: Any, result: Callable[[Any], Any]) -> Any:
    """Declare a function of a table and so many whole numbers. `result` maps the row's type."""

    def typer(table: Any, a: Any = None, b: Any = None) -> Any:
        given = [types.int64 for each in (a, b) if each is not None]
        fits = isinstance(table, _TableType) and len(given) == len(arguments)
        return result(table.row)(table, *given) if fits else None

    # numba reads the number of arguments from the typer's own signature.
    typers = lambda t: typer(t), lambda t, a: typer(t, a), lambda t, a, b: typer(t, a, b)
    type_callable(function)(lambda context: typers[len(arguments)])
    return lower_builtin(function, _TableType, *arguments)


def _row_pointer(context: Any, builder: Any, kind: _TableType, cells: Any, index: Any) -> Any:
    address = builder.load(_cell(builder, cells, _ADDRESS))
    # No table moves while compiled code runs, so the address can stay in a register.
    address.set_metadata("invariant.load", builder.module.add_metadata([]))
    first = builder.inttoptr(address, context.get_data_type(kind.row).as_pointer())
    return builder.gep(first, [index])


def _require(context: Any, builder: Any, low: Any, relation: str, high: Any, error: type) -> None:
    with cgutils.if_unlikely(builder, builder.not_(builder.icmp_unsigned(relation, low, high))):
        context.call_conv.return_user_exc(builder, error, ())


@_operation(len, result=lambda row: types.int64)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_cell(builder, args[0], _LENGTH))


def _checked_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _require(context, builder, args[1], "<", _length(context, builder, signature, args), IndexError)
    return _row_pointer(context, builder, signature.args[0], *args[:2])


@_operation(operator.getitem, types.int64, result=lambda row: row)
def _get_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = _checked_pointer(context, builder, signature, args)
    return context.unpack_value(builder, signature.return_type, pointer)


@_operation(operator.setitem, types.int64, types.int64, result=lambda row: types.none)
def _set_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _checked_pointer(context, builder, signature, args))
    return context.get_dummy_value()


@_operation(add, result=lambda row: types.int64)
def _add(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cells, index = args[0], _length(context, builder, signature, args)
    capacity = builder.load(_cell(builder, cells, _CAPACITY))
    _require(context, builder, index, "<", capacity, TableFullError)
    builder.store(builder.add(index, _INT(1)), _cell(builder, cells, _LENGTH))
    pointer = _row_pointer(context, builder, signature.args[0], cells, index)
    size = context.get_abi_sizeof(context.get_data_type(signature.args[0].row))
    cgutils.memset(builder, pointer, _INT(size), 0)
    return index


@_operation(append, types.int64, result=lambda row: types.none)
def _append(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = _add(context, builder, signature, args)
    builder.store(args[1], _row_pointer(context, builder, signature.args[0], args[0], index))
    return context.get_dummy_value()


@_operation(truncate, types.int64, result=lambda row: types.none)
def _truncate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    length = _length(context, builder, signature, args)
    _require(context, builder, args[1], "<=", length, IndexError)
    builder.store(args[1], _cell(builder, args[0], _LENGTH))
    return context.get_dummy_value()


def _view_type(row: Any) -> Any:
    return types.Array(row, 1, "C")


@_operation(rows, result=_view_type)
@_operation(rows, types.int64, types.int64, result=_view_type)
def _rows(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    length, kind = _length(context, builder, signature, args), signature.args[0]
    start, stop = args[1:] or (_INT(0), length)
    _require(context, builder, start, "<=", stop, IndexError)
    _require(context, builder, stop, "<=", length, IndexError)
    size = _INT(context.get_abi_sizeof(context.get_data_type(kind.row)))
    data = _row_pointer(context, builder, kind, args[0], start)
    view = make_array(signature.return_type)(context, builder)
    populate_array(view, data, [builder.sub(stop, start)], [size], size, None)
    return view._getvalue()
