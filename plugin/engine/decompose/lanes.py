"""A vector register of float32 values as one numba value, so that a sift keeps its state in registers.

`load`, `store`, `where`, `anywhere` and `like` work on one series (a 1-D array) or on `LANES` side
by side (a 2-D array). The sift is written once with them and compiled for CPU lanes and for GPU
threads. They are plain LLVM vector operations, which every instruction set has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, overload, register_jitable, register_model

# One register's worth, as wider values spill. numba's cache tells processors apart by these features.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    pass


floats, flags = _Vector("soilcast.floats"), _Vector("soilcast.flags")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == floats else ir.VectorType(ir.IntType(1), LANES))


def load(array: Any, day: int) -> Any:
    return array[day]


def store(array: Any, day: int, value: Any) -> None:
    array[day] = value


def where(condition: Any, yes: Any, no: Any) -> Any:
    return yes if condition else no


def anywhere(condition: Any) -> Any:
    """Whether it holds in any lane."""
    return condition


def like(example: Any, number: float) -> Any:
    """`number` in as many lanes as `example` has."""
    return np.float32(number)


@register_jitable
def blank(length: int) -> np.ndarray:
    """Zeros over (length, lane), with no row across two cache lines."""
    values = np.zeros((length + 1) * LANES, np.float32)
    start = -(np.intp(values.ctypes.data) // 4) % LANES
    return values[start : start + length * LANES].reshape(length, LANES)


def _row(context: Any, builder: Any, kind: Any, array: Any, day: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [builder.mul(day, day.type(LANES))]), _FLOATS.as_pointer())


@intrinsic
def _load(_: Any, array: Any, day: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, array, *args), align=4)

    return floats(array, types.intp), build


@intrinsic
def _store(_: Any, array: Any, day: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row(context, builder, array, *args[:2]), align=4)

    return types.none(array, types.intp, floats), build


@intrinsic
def _where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    return yes(condition, yes, no), lambda context, builder, signature, args: builder.select(*args)


@intrinsic
def _anywhere(_: Any, condition: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.is_not_null(builder, builder.bitcast(args[0], ir.IntType(LANES)))

    return types.boolean(flags), build


@intrinsic
def _spread(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)([0] * LANES))

    return floats(types.float32), build


def _for_lanes(plain: Any, in_lanes: Any, has_lanes: Callable[[Any], bool]) -> None:
    """Compile `plain` as it is written, or as `in_lanes` where its first argument has lanes."""
    overload(plain, target="generic", strict=False)(lambda *args: in_lanes if has_lanes(args[0]) else plain)


_for_lanes(load, lambda array, day: _load(array, day), lambda array: array.ndim == 2)
_for_lanes(store, lambda array, day, value: _store(array, day, value), lambda array: array.ndim == 2)
_for_lanes(where, lambda condition, yes, no: _where(condition, yes, no), lambda first: first == flags)
_for_lanes(anywhere, lambda condition: _anywhere(condition), lambda condition: condition == flags)
_for_lanes(like, lambda example, number: _spread(number), lambda example: example == floats)


def _define(operation: Any, operand: Any, result: Any, emit: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return result(operand, operand), lambda context, builder, signature, args: emit(builder, *args)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == operand else None)


_define(operator.add, floats, floats, ir.IRBuilder.fadd)
_define(operator.sub, floats, floats, ir.IRBuilder.fsub)
_define(operator.mul, floats, floats, ir.IRBuilder.fmul)
_define(operator.truediv, floats, floats, ir.IRBuilder.fdiv)
_define(operator.gt, floats, flags, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.eq, floats, flags, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(operator.and_, flags, flags, ir.IRBuilder.and_)
_define(operator.or_, flags, flags, ir.IRBuilder.or_)
