"""Numba's compiler pipeline, with one change: LLVM is asked to leave loops as they are written.

Ours run a handful of times. Unrolling or vectorising them, or turning them into calls of ``memset``, makes each
step of a chain slower, and compiling too.
"""

from typing import Any

from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes


class _Lower(lowering.Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        super().pre_lower()
        if self.flags.no_cpython_wrapper and self.flags.no_rewrites and not self.flags.forceinline:
            self.function.attributes.add("noinline")
        # llvmlite's own `add` takes only the attributes that it lists.
        set.add(self.function.attributes, '"no-builtins"')

    def post_lower(self) -> None:
        super().post_lower()
        as_written = self.module.add_metadata([ir.MetaDataString(self.module, "llvm.loop.disable_nonforced")])
        for block in self.function.blocks:
            if block.is_terminated and block.terminator.opname == "br":
                # A loop's description starts with itself. LLVM reads it only on a branch that closes a loop.
                loop = ir.MDValue(self.module, [], name=str(len(self.module.metadata)))
                loop.operands = (loop, as_written)
                block.terminator.set_metadata("llvm.loop", loop)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "tiewise_lowering"
    lowering_class = _Lower


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
        ]
        return [manager]
