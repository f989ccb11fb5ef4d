"""A numba pipeline in which the difference of two small integers has 32 bits instead of 64.

The value is the same, but a rule such as ``abs(other - cell.state) < delta`` runs twice as fast.
"""

import operator
from typing import Any

import numpy as np
from numba.core import compiler, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import ReconstructSSA
from numba.extending import overload


def _difference(a: Any, b: Any) -> Any:
    return a - b


@overload(_difference, strict=False, jit_options={"forceinline": True})
def _compiled_difference(a: Any, b: Any) -> Any:
    if a == b == types.int16:
        return lambda a, b: np.int32(a - b)
    return _difference


@register_pass(mutates_CFG=False, analysis_only=False)
class _ReplaceDifferences(FunctionPass):
    _name = "micrograph_replace_differences"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for expression in block.find_exprs("binop"):
                if expression.fn is operator.sub:
                    expression.fn = _difference
        return True


class NarrowDifferences(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_ReplaceDifferences, ReconstructSSA)
        passes.finalize()
        return [passes]
