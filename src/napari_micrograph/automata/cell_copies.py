"""The copies of a cell and its neighbours that a compiled rule works on.

They lie on the stack and their sizes are constants. Once the rule is inlined, the compiler keeps
them in registers and treats many cells with one instruction. Plain numba code would allocate them.
"""

from collections import namedtuple
from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

# Up to this many neighbours come as tuples. Longer tuples take too long to compile.
_MOST_UNROLLED = 26
_PROCEDURE = cgutils.ir.FunctionType(cgutils.ir.VoidType(), ())


@intrinsic
def copy_cell(typing: Any, cells: Any, index: Any) -> Any:
    """A record with the values of ``cells[index]``."""
    copy = _as_seen(cells.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, context.get_data_type(copy))
        stored = _item(context, builder, cells, *arguments)
        _assign(context, builder, (copy, memory), (cells.dtype, stored))
        return memory

    return copy(cells, index), build


@intrinsic
def store_cell(typing: Any, cells: Any, index: Any, cell: Any) -> Any:
    """``cells[index] = cell``, for a record from `copy_cell`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        stored = _item(context, builder, cells, *arguments[:2])
        _assign(context, builder, (cells.dtype, stored), (cell, arguments[2]))

    return types.none(cells, index, cell), build


@intrinsic(prefer_literal=True)
def unrolled(typing: Any, offsets: Any, count: Any) -> Any:
    """Few offsets as a tuple, which writing to the cells cannot change; many as they are."""
    length = count.literal_value
    kind = types.UniTuple(offsets.dtype, length) if 0 < length <= _MOST_UNROLLED else offsets

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if kind is offsets:
            context.nrt.incref(builder, offsets, arguments[0])
            return arguments[0]
        items = [
            builder.load(_item(context, builder, offsets, arguments[0], k)) for k in range(length)
        ]
        return context.make_tuple(builder, kind, items)

    return kind(offsets, count), build


@intrinsic(prefer_literal=True)
def copy_neighbours(typing: Any, cells: Any, index: Any, offsets: Any, count: Any) -> Any:
    """A named tuple with each variable's values at ``index + offsets``."""
    seen, length = _as_seen(cells.dtype), count.literal_value
    is_tuple = isinstance(offsets, types.UniTuple)
    columns = {
        name: types.UniTuple(kind, length) if is_tuple else types.Array(kind, 1, "C")
        for name, kind in seen.members
    }
    around = types.BaseTuple.from_types(list(columns.values()), _around_class(tuple(columns)))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def value(name: str, offset: Any) -> Any:
            stored = _item(context, builder, cells, arguments[0], builder.add(arguments[1], offset))
            field = _field(context, builder, (cells.dtype, stored), name)
            return context.cast(builder, field, cells.dtype.typeof(name), seen.typeof(name))

        def column(name: str, kind: Any) -> Any:
            if is_tuple:
                each = cgutils.unpack_tuple(builder, arguments[2])
                return context.make_tuple(builder, kind, [value(name, offset) for offset in each])
            array = _stack_array(context, builder, kind, length)
            with cgutils.for_range(builder, cgutils.intp_t(length)) as loop:
                offset = builder.load(_item(context, builder, offsets, arguments[2], loop.index))
                place = _item(context, builder, kind, array, loop.index)
                context.pack_value(builder, kind.dtype, value(name, offset), place)
            return array

        copies = [column(*item) for item in columns.items()]
        # Does nothing, but keeps the reads out of the rule's branches, where they stay one by one.
        builder.call(builder.module.declare_intrinsic("llvm.sideeffect", (), _PROCEDURE), ())
        return context.make_tuple(builder, around, copies)

    return around(cells, index, offsets, count), build


@cache
def _around_class(names: tuple[str, ...]) -> type:
    return namedtuple("Around", names)


def _as_seen(record: Any) -> Any:
    """Rules see small integers as wider, signed ones, so that differences do not wrap around."""

    def widened(dtype: np.dtype) -> Any:
        return f"i{2 * dtype.itemsize}" if dtype.kind in "iu" and dtype.itemsize < 8 else dtype

    fields = [(name, widened(as_dtype(kind))) for name, kind in record.members]
    return from_dtype(np.dtype(fields, align=True))


def _item(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """The address of an item of a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    return cgutils.gep(builder, data, index)


def _field(context: Any, builder: Any, record: tuple, name: str) -> Any:
    return context.get_getattr(record[0], name)(context, builder, *record, name)


def _assign(context: Any, builder: Any, target: tuple, source: tuple) -> None:
    """Copy between records, each a type and an address, whose fields differ only in type."""
    for name, kind in source[0].members:
        setter = context.get_setattr(name, types.none(target[0], kind))
        setter(builder, (target[1], _field(context, builder, source, name)))


def _stack_array(context: Any, builder: Any, kind: Any, length: int) -> Any:
    item = context.get_data_type(kind.dtype)
    memory, size = cgutils.alloca_once(builder, item, size=length), context.get_abi_sizeof(item)
    array = context.make_array(kind)(context, builder)
    populate_array(array, memory, [cgutils.intp_t(length)], [cgutils.intp_t(size)], size, None)
    return array._getvalue()
