"""Numba's compiler and cache, with less work at a first start and at every later one.

These classes extend parts of numba that it does not promise to keep, which is why its version is pinned.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core import types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_MODEL = Path(str(files("slipwatch.model")))


@cache
def _sources(path: Path) -> dict[Path, bytes]:
    """A module's source, and that of each module of the model that it imports, directly or not."""
    found = {path: path.read_bytes()}
    for module, names in re.findall(r"(?m)^from slipwatch\.model([\w.]*) import (.*)", found[path].decode()):
        base = _MODEL.joinpath(*module.split("."))
        for imported in (base, *(base / name for name in re.findall(r"\w+", names) if base.is_dir())):
            if imported.with_suffix(".py").is_file():
                found |= _sources(imported.with_suffix(".py"))
    return found


class _Cache(FunctionCache):  # type: ignore[misc]
    """Goes stale with any code that the kernel may call. Numba's own looks at the kernel's file alone."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _sources(Path(inspect.getfile(function)))
        self._cache_file._source_stamp = hashlib.sha256(b"".join(sources.values())).digest()

    def load_overload(self, sig: object, target_context: object) -> object:
        """Needs only numba's runtime, and not the half second that importing all its implementations takes."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> object:
        """Compiles one version for constants and for signed integers of any width, instead of one for each."""
        plain = map(unliteral, args)
        widened = (types.int64 if kind in types.signed_domain else kind for kind in plain)
        return super().get_call_template(tuple(widened), kws)


class Kernel(_Dispatcher):
    """A function that Python calls. It is kept on disk, and other threads run while it does."""

    def __init__(self, function: Callable[..., Any], makes_arrays: bool) -> None:
        super().__init__(function, targetoptions={**_OPTIONS, "nogil": True, "_nrt": makes_arrays})
        self._cache = _Cache(function)

    def _compile_for_args(self, *args: object) -> object:
        """Of the processes that need it at once, one compiles it, and the others then load it."""
        with global_compiler_lock, FileLock(Path(self._cache.cache_path, f"{self._cache._impl.filename_base}.lock")):
            return super()._compile_for_args(*args)

    def is_on_disk(self) -> bool:
        """Whether some process has compiled today's source of it."""
        return bool(self._cache._cache_file._load_index())


class _Unassembled(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel, and so is optimised and assembled there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> object:
        state = self.state
        state.flags.no_compile = True
        state.library = _Unassembled(state.targetctx.codegen(), function.__qualname__)
        compiled = super().compile_extra(function)
        # Callers find the code by its entry point, for which anything unique will do.
        entry_point = state.library.finalize
        compiled.target_context.insert_user_function(entry_point, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=entry_point)


class Callee(_Dispatcher):
    """A function that only kernels call."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        options = {"no_cpython_wrapper": True, "forceinline": inline, "_nrt": False}
        super().__init__(function, targetoptions=_OPTIONS | options, pipeline_class=_CalleeCompiler)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled
