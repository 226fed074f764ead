"""Rewrites a Python file so that a run tells which tests reach which of its sites. python_reach.py does the telling.

A site in an ordinary function gets a call in front of it. Triton would refuse that, so a kernel is watched as a whole,
through its decorator. Every line keeps its number. A kernel is disturbed in the same way, by python_disturb.py.
"""

from __future__ import annotations

import ast
import re

from python_operators import Scope
from python_sites import Site
from python_source import FUNCTIONS, Edit, Source, Span

# Decorators that hand a function to a compiler, which would refuse a probe.
COMPILER = re.compile(r"(jit|script|script_method|compile|kernel|vectorize|prim_func|cfunc)$")
RUNTIME = "_assay_reach"  # The global that python_reach.py sets.


def insertion(place: int, text: str) -> Edit:
    return Edit(Span(place, place), text)


def is_compiled(scope: Scope | None) -> bool:
    if scope is None:
        return False
    decorators = [scope.source.decorator_name(each) for each in scope.function.decorator_list]
    return scope.is_kernel or any(COMPILER.search(name) for name in decorators) or is_compiled(scope.outer)


def can_be_probed(scope: Scope) -> bool:
    return scope.source.jit_decorator(scope.function) is not None or not is_compiled(scope)


def must_come_first(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or (isinstance(statement, ast.ImportFrom) and statement.module == "__future__")


def prologue(source: Source, statement: str) -> Edit:
    """On the line of another statement, or else on a line that is free, or at worst on a new one."""
    first = next(each for each in source.tree.body if not must_come_first(each))
    index = source.tree.body.index(first)
    if index > 0:
        return insertion(source.span(source.tree.body[index - 1]).end, f"; {statement}")
    if not hasattr(first, "body") and not hasattr(first, "cases"):
        return insertion(source.span(first).begin, f"{statement}; ")
    line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])]) - 1
    free = [number for number in range(line) if not source.lines[number].strip()]
    return insertion(source.starts[free[-1]], statement) if free else insertion(source.starts[line], f"{statement}\n")


class Probes:
    def __init__(self, source: Source, first_number: int) -> None:
        self.source = source
        self.first_number = first_number
        self.numbers: dict[ast.AST, int] = {}
        self.openings: list[Edit] = []
        self.closings: list[Edit] = []

    def add(self, site: Site) -> int:
        """Returns the number of the probe that tells of the site. A site must come before those inside it."""
        jit = self.source.jit_decorator(site.scope.function)
        node = jit or site.node
        if node not in self.numbers:
            number = self.numbers[node] = self.first_number + len(self.numbers)
            if jit:
                self.wrap(node, f"{RUNTIME}.kernel({number}, ", ")")
            elif isinstance(node, ast.stmt):
                self.wrap(node, f"{RUNTIME}.mark({number}); ", "")
            else:
                self.wrap(node, f"({RUNTIME}.mark({number}) or (", "))")
        return self.numbers[node]

    def wrap(self, node: ast.expr | ast.stmt, before: str, after: str) -> None:
        span = self.source.span(node)
        self.openings.append(insertion(span.begin, before))
        self.closings.append(insertion(span.end, after))

    def text(self, runtime: str, stray_file: str) -> str:
        start = f"exec({runtime!a} + 'install(module, stray)', dict(module=globals(), stray={stray_file!a}))"
        edits = [*self.closings, prologue(self.source, start), *self.openings]
        return self.source.edited(Span(0, len(self.source.text)), edits)


def with_disturbed_kernel(source: Source, line: int, error: float, runtime: str) -> str:
    """Triton files a compiled kernel under its source, so a comment keeps this one apart from the real one."""
    kernel = next(node for node in ast.walk(source.tree) if isinstance(node, FUNCTIONS) and node.lineno == line)
    jit = source.span(source.jit_decorator(kernel) or kernel)
    last = (kernel.end_lineno or line) - 1
    start = f"exec({runtime!a} + 'install(module, error)', dict(module=globals(), error={error!r}))"
    edits = [
        prologue(source, start),
        insertion(jit.begin, "_assay_disturbance.kernel("),
        insertion(jit.end, ")"),
        insertion(source.starts[last] + len(source.lines[last].rstrip("\r\n")), f"  # disturbed by {error!r}"),
    ]
    return source.edited(Span(0, len(source.text)), edits)
