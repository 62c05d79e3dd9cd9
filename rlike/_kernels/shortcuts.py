"""Work that numba does for any function, and that these kernels can do without.

Skipping it takes a fifth of a second off every run, and a third off compiling. It leans on
numba's internals, so `jit` uses it only with the versions that the tests have passed on.
"""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

# Kernels have no array expressions, closures or comprehensions for these to work on.
_IDLE_PASSES = (NopythonRewrites, InlineClosureLikes)


class QuickCache(FunctionCache):
    """Loads machine code without first importing all that numba needs for compiling."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _OptimisedOnce(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module follow, and include these."""
        module.data_layout = self._codegen._data_layout


class _OnlyForLinking(_OptimisedOnce):
    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keeps the copy that callers will take in.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # No machine code is made of these.


class KernelCompiler(Compiler):
    library_class = _OptimisedOnce

    def define_pipelines(self) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


class InnerCompiler(KernelCompiler):
    """Leaves optimising to the caller, which takes in a copy and optimises it again anyway."""

    library_class = _OnlyForLinking
