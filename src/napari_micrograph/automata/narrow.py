"""A numba pipeline that keeps small integers narrow, so that more cells fit in one instruction.

Their difference has 32 bits instead of 64, and they are compared with a float setting as integers.
The values are the same, but ``abs(other - cell.state) < delta`` runs up to three times as fast.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import compiler, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import find_const, guard
from numba.core.untyped_passes import ReconstructSSA
from numba.extending import overload

_INLINED: dict[str, Any] = {"strict": False, "jit_options": {"forceinline": True}}
_MIRRORED = {
    operator.lt: operator.gt,
    operator.le: operator.ge,
    operator.gt: operator.lt,
    operator.ge: operator.le,
}


def _difference(a: Any, b: Any) -> Any:
    return a - b


@overload(_difference, **_INLINED)
def _compiled_difference(a: Any, b: Any) -> Any:
    if a == b == types.int16:
        return lambda a, b: np.int32(a - b)
    return _difference


def _with_rounded_limit(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`compare`, for a second operand that is the same for all cells."""
    to_whole = np.ceil if compare in (operator.lt, operator.ge) else np.floor

    def comparison(value: Any, limit: Any) -> Any:
        return compare(value, limit)

    @overload(comparison, **_INLINED)
    def compiled(value: Any, limit: Any) -> Any:
        if value not in types.signed_domain or not isinstance(limit, types.Float):
            return comparison
        whole, most = getattr(np, value.name), 2.0 ** (value.bitwidth - 1)

        def as_integers(value: Any, limit: Any) -> Any:
            rounded = to_whole(limit)
            fits = (-most <= rounded) & (rounded < most)
            inside = compare(value, whole(rounded if fits else 0.0))
            return (fits & inside) | ((not fits) & compare(0.0, limit))

        return as_integers

    return comparison


_COMPARISONS = {compare: _with_rounded_limit(compare) for compare in _MIRRORED}


@register_pass(mutates_CFG=False, analysis_only=False)
class _ReplaceOperators(FunctionPass):
    _name = "micrograph_replace_operators"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir

        def is_limit(operand: Any) -> bool:
            constant = guard(find_const, code, operand)
            return operand.name in code.arg_names or isinstance(constant, float)

        for block in code.blocks.values():
            for step in block.find_exprs("binop"):
                if step.fn is operator.sub:
                    step.fn = _difference
                elif step.fn in _COMPARISONS and is_limit(step.rhs):
                    step.fn = _COMPARISONS[step.fn]
                elif step.fn in _COMPARISONS and is_limit(step.lhs):
                    step.fn, step.lhs, step.rhs = (
                        _COMPARISONS[_MIRRORED[step.fn]],
                        step.rhs,
                        step.lhs,
                    )
        return True


class NarrowIntegers(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_ReplaceOperators, ReconstructSSA)
        passes.finalize()
        return [passes]
