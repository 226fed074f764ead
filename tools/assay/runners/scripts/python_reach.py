"""Runs inside each file that python_probes.py has rewritten, and notes which test reaches which probe.

It appends lines of "PROBE TEST" to one file, which every process of the gate shares. TEST is empty outside the body of
a test: in a fixture, during collection, and in a gate that pytest does not run.
"""

from __future__ import annotations

import os
import types
from collections.abc import Callable, Iterator
from typing import Any

MARKS = "ASSAY_PYTHON_MARKS"  # The file.
TEST = "ASSAY_PYTEST_TEST"  # assay_pytest.py sets it.
DEEPEST_HELPER = 3  # How many containers may lie around a jit function that a kernel is given or names.


def names_in(code: types.CodeType) -> set[str]:
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return set(code.co_names).union(*inner)


def function_of(value: object) -> types.FunctionType | None:
    """The function inside a kernel, or inside the wrappers of autotune and heuristics around one."""
    while type(value).__module__.startswith("triton") or hasattr(type(value), "assay_is_watched"):
        value = getattr(value, "__dict__", {}).get("fn")
        if isinstance(value, types.FunctionType):
            return value
    return None


def mentioned_by(function: types.FunctionType) -> Iterator[object]:
    """All that its code can name: globals, what they hold, and its closure."""
    names = names_in(function.__code__)
    yield from function.__defaults__ or ()
    yield from (cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell))
    spaces, seen = [function.__globals__], set()
    for space in spaces:
        for value in [space[name] for name in names if name in space]:
            yield value
            if isinstance(value, (types.ModuleType, type)) and id(value) not in seen:
                seen.add(id(value))
                spaces.append(dict(vars(value)))


def held_by(value: object) -> list[object]:
    """What is in a container, or in an object such as a dataclass or a tl.constexpr."""
    if isinstance(value, (tuple, list)):
        return list(value)
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, (types.ModuleType, type)):  # mentioned_by takes from these only what the code names.
        return []
    slots = [name for name in getattr(type(value), "__slots__", ()) if not name.startswith("__")]
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in slots)]


def mark_kernels(roots: list[object]) -> None:
    """Marks the kernels among `roots`, and every jit function that they may call."""
    seen = set()
    waiting = [(root, 0) for root in roots]
    while waiting:
        value, depth = waiting.pop()
        function = function_of(value)
        if function is None:
            waiting += [(each, depth + 1) for each in held_by(value)] if depth < DEEPEST_HELPER else []
        elif function not in seen:
            seen.add(function)
            getattr(function, "assay_mark", lambda: None)()
            waiting += [(each, 0) for each in mentioned_by(function)]


def watch(kind: Any) -> None:
    """A kernel is used when it is launched, when Triton compiles it, and when another compiler, as torch.compile, reads
    its source in a test. Triton reads the source of every kernel at import."""
    if hasattr(kind, "assay_is_watched"):
        return
    kind.assay_is_watched = True
    run, get = kind.run, kind.__getattribute__

    def watched_run(self: object, *args: object, **keywords: object) -> object:
        mark_kernels([self, *args, *keywords.values()])
        return run(self, *args, **keywords)

    def watched_get(self: object, name: str) -> object:
        if name == "cache_key" or (name == "src" and TEST in os.environ):
            mark_kernels([self])
        return get(self, name)

    kind.run, kind.__getattribute__ = watched_run, watched_get


class Reach:
    def __init__(self, path: str) -> None:
        self.path = path
        self.told: set[tuple[int, str]] = set()
        self.open, self.write, self.close = os.open, os.write, os.close  # A test may replace them.

    def tell(self, probe: int, test: str) -> None:
        """It keeps no descriptor, since a test may close that and use its number again."""
        if (probe, test) not in self.told:
            self.told.add((probe, test))
            file = self.open(self.path, os.O_WRONLY | os.O_APPEND)
            self.write(file, f"{probe} {test}\n".encode(errors="replace"))
            self.close(file)

    def mark(self, probe: int) -> None:
        self.tell(probe, os.environ.get(TEST, ""))

    def kernel(self, probe: int, jit: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Stands in for the decorator `jit`."""

        def decorate(function: Any) -> Any:
            function.assay_mark = lambda: self.mark(probe)
            kernel = jit(function)
            if hasattr(type(kernel), "run"):
                watch(type(kernel))
            else:  # It cannot be watched, so any test may use it.
                self.tell(probe, "")
            return kernel

        return decorate


def install(module: dict[str, Any], stray: str) -> None:
    """`stray` is the file for a process with a cleared environment, and for a build."""
    module["_assay_reach"] = Reach(os.environ.get(MARKS, stray))
