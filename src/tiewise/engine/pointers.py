"""Raw pointers and calls by address. With ``NUMBA_DISABLE_JIT=1`` they are arrays and plain calls."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tiewise.engine.jit import BY_ADDRESS, INTERPRETED

LINE = 16  # 32-bit cells in a cache line


def _compiled_as[F: Callable[..., Any]](typer: Callable[..., Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        return function if INTERPRETED else cast(F, intrinsic(typer))

    return decorate


def _pointer(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@_compiled_as(_pointer)
def pointer(array: Any) -> Any:
    """The first cell of a contiguous array."""
    return array.reshape(-1)


def _shift(_: Any, start: Any, offset: Any) -> Any:
    return start(start, types.int64), lambda context, builder, signature, args: builder.gep(args[0], args[1:])


@_compiled_as(_shift)
def shift(start: Any, offset: int) -> Any:
    """The cell at ``offset``, as a new start."""
    return start[offset:]


def _recast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@_compiled_as(lambda _, start: (types.CPointer(types.uint64)(start), _recast))
def as_words(start: Any) -> Any:
    """Read 32-bit cells in pairs, as 64-bit words."""
    return start[: len(start) // 2 * 2].view(np.uint64)


@_compiled_as(lambda _, start: (types.CPointer(types.float64)(start), _recast))
def as_numbers(start: Any) -> Any:
    """Read 32-bit cells in pairs, as floats."""
    return start[: len(start) // 2 * 2].view(np.float64)


def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@_compiled_as(_count_bits)
def count_bits(word: Any) -> int:
    return int(word).bit_count()


def _lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.uint64), emit


@_compiled_as(_lowest_bit)
def lowest_bit(word: Any) -> int:
    """The place of the first 1 in a word that has one."""
    return (int(word) & -int(word)).bit_length() - 1


def _matches(_: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line = ir.VectorType(ir.IntType(32), LINE)
        cells = builder.load(builder.bitcast(args[0], line.as_pointer()), align=4)
        first = builder.insert_element(line(None), builder.trunc(args[1], line.element), ir.IntType(32)(0))
        equal = builder.icmp_signed("==", cells, builder.shuffle_vector(first, first, line([0] * LINE)))
        return builder.zext(builder.bitcast(equal, ir.IntType(LINE)), ir.IntType(64))

    return types.uint64(start, types.int64), emit


@_compiled_as(_matches)
def matches(start: Any, value: int) -> Any:
    """A word with a 1 for each of the next ``LINE`` cells that equals ``value``, compared all at once."""
    return np.uint64((1 << np.flatnonzero(start[:LINE] == value)).sum())


def _prefetch(_: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [builder.bitcast(args[0], address), number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.void(start), emit


@_compiled_as(_prefetch)
def prefetch(start: Any) -> None:
    """Ask for a cell to be brought into the cache. Any address is safe."""


def _call(_: Any, address: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[1], k) for k in range(len(arguments))]
        kind = ir.FunctionType(ir.IntType(8).as_pointer(), [value.type for value in values])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)
        return context.get_dummy_value()

    return types.void(types.int64, arguments), emit


@_compiled_as(_call)
def call(address: int, arguments: tuple[Any, ...]) -> None:
    """Call a kernel. Nothing checks the arguments: integers must be 64-bit."""
    BY_ADDRESS[address].function(*arguments)
