"""Runs inside a file in which python_probes.py has chosen one Triton kernel, and disturbs the floats that it stores.

Every store passes through Triton's TritonSemantic, in the compiler and in the interpreter alike: in a jit function of
any file, under any alias, and through a block pointer or a descriptor. So its methods are wrapped, and act only while
the chosen kernel is being launched. Another kernel that calls the same helper is left alone.
"""

from __future__ import annotations

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any

MARKS = "ASSAY_PYTHON_MARKS"  # The file in which the harness looks for DISTURBED.
DISTURBED = b"disturbed\n"
# Each takes the destination and then the value.
STORES = (
    *("store", "atomic_add", "atomic_max", "atomic_min", "atomic_xchg", "atomic_store"),
    *("descriptor_store", "descriptor_scatter", "descriptor_atomic_add"),
)


def element_type(destination: Any) -> Any:
    """Of a pointer, a block of pointers, a pointer to a block, or a descriptor."""
    kind = destination.dtype
    return (kind.element_ty if kind.is_ptr() else kind).scalar


class Disturbance:
    def __init__(self, error: float) -> None:
        self.error = error
        self.launch = threading.local()
        self.has_wrapped = False
        self.marks = os.environ.get(MARKS)

    def tell(self) -> None:
        if self.marks:
            with open(self.marks, "ab") as file:
                file.write(DISTURBED)
            self.marks = None

    def disturbed(self, semantic: Any, value: Any) -> Any:
        language = importlib.import_module("triton.language")
        kind = value.dtype
        wide = semantic.cast(value, language.float64 if kind.is_fp64() else language.float32)
        if self.error == 1:  # A product would keep infinities and NaNs from being zeros.
            wide = semantic.where(semantic.to_tensor(False), wide, semantic.scalar_constant(0.0, wide.dtype))
        else:
            wide = semantic.mul(wide, semantic.scalar_constant(1 - self.error, wide.dtype), False)
        return semantic.cast(wide, kind) if kind.is_floating() else wide

    def wrapped(self, store: Callable[..., Any]) -> Callable[..., Any]:
        def disturbing_store(semantic: Any, destination: Any, value: Any, *args: object, **keywords: object) -> Any:
            if getattr(self.launch, "is_on", False) and element_type(destination).is_floating():
                value = self.disturbed(semantic, value)
                self.tell()
            return store(semantic, destination, value, *args, **keywords)

        return disturbing_store

    def wrap_stores(self) -> None:
        semantic = importlib.import_module("triton.language.semantic").TritonSemantic
        for name in STORES:
            if hasattr(semantic, name):
                setattr(semantic, name, self.wrapped(getattr(semantic, name)))

    def kernel(self, jit: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Stands in for the decorator `jit`."""

        def decorate(function: Any) -> Any:
            kernel = jit(function)
            run = kernel.run
            compilation = importlib.import_module("triton.knobs").compilation

            def disturbed_run(*args: object, **keywords: object) -> object:
                with compilation.scope():
                    compilation.always_compile = True  # A kernel from the cache on disk would not tell of its stores.
                    self.launch.is_on = True
                    try:
                        return run(*args, **keywords)
                    finally:
                        self.launch.is_on = False

            kernel.run = disturbed_run
            if not self.has_wrapped:
                self.has_wrapped = True
                self.wrap_stores()
            return kernel

        return decorate


def install(module: dict[str, Any], error: float) -> None:
    module["_assay_disturbance"] = Disturbance(error)
