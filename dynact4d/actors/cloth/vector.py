"""A 3D vector that lives in one SIMD register, for compiled code.

Arrays of vectors are (N, 4) float64 and C-contiguous, with 0 in the last column. Arithmetic is IEEE's, lane
by lane and in a fixed order, so results do not depend on the instruction set.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from dynact4d.base.arrays import Array

Vector = Any
_LANES = ir.VectorType(ir.DoubleType(), 4)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="dynact4d.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_end_type: Any) -> None:
        super().__init__(manager, front_end_type, _LANES)


_VECTOR = _VectorType()
_ROWS = types.Array(types.float64, 2, "C")


def padded(points: Array) -> Array:
    """(N, 3) as an array of vectors, (N, 4)."""
    rows = np.zeros((len(points), 4))
    rows[:, :3] = points
    return rows


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _LANES.as_pointer()), [row])


def _shuffle(builder: Any, lanes: Any, order: tuple[int, ...]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.Constant(ir.VectorType(_INDEX, 4), order))


def _lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _VECTOR:
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffle(builder, builder.insert_element(_LANES(None), number, _INDEX(0)), (0, 0, 0, 0))


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """`rows[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=8)

    return (_VECTOR(rows, index), generate) if rows == _ROWS else None


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    """`rows[index] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=8)

    return (types.void(rows, index, _VECTOR), generate) if rows == _ROWS else None


@intrinsic
def vector(_: Any, x: Any, y: Any, z: Any) -> Any:
    """The vector (x, y, z)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _LANES(None)
        for lane, number in enumerate(arguments):
            lanes = builder.insert_element(lanes, number, _INDEX(lane))
        return lanes

    return _VECTOR(types.float64, types.float64, types.float64), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """The scalar product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = builder.fmul(*arguments)
        x, y, z = (builder.extract_element(products, _INDEX(lane)) for lane in range(3))
        return builder.fadd(builder.fadd(x, z), y)

    return types.float64(_VECTOR, _VECTOR), generate


@intrinsic
def cross(_: Any, a: Any, b: Any) -> Any:
    """The vector product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (a, b), turn = arguments, (1, 2, 0, 3)
        forward = builder.fmul(a, _shuffle(builder, b, turn))
        return _shuffle(builder, builder.fsub(forward, builder.fmul(_shuffle(builder, a, turn), b)), turn)

    return _VECTOR(_VECTOR, _VECTOR), generate


def _define(operators: tuple[Callable[..., Any], ...], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = (
                _lanes(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True)
            )
            return getattr(builder, instruction)(*operands)

        return _VECTOR(a, b), generate

    def choose(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if _VECTOR in (a, b) else None

    for function in operators:
        overload(function)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
