"""Finds the sites of generated mutants in a Python file. Only the bodies of functions have any."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from python_operators import ORDINARY_OPERATORS, Mutant, Scope, negate
from python_source import FUNCTIONS, Source
from python_triton import KERNEL_OPERATORS

# Calls that only report or assert, and those that do not return.
REPORTING = re.compile(
    r"^(print|exit|sys\.exit|warnings\.warn|logging\.\w+)$"
    r"|(^|\.)_*(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical|log)(_once)?$"
    r"|\.(static_assert|device_assert|static_print|device_print|assume)$",
    re.IGNORECASE,
)
NO_CODE = ("annotation", "pattern")  # Fields of a node.


class Site(NamedTuple):
    node: ast.expr | ast.stmt
    mutant: Mutant
    scope: Scope


def is_left_alone(node: ast.AST, source: Source) -> bool:
    """Before Python 3.12, the tree does not say where the parts of an f-string are."""
    if isinstance(node, (ast.Raise, ast.Assert)) or type(node).__name__ in ("JoinedStr", "TemplateStr", "TypeAlias"):
        return True
    call = node.value if isinstance(node, ast.Expr) else node
    return isinstance(call, ast.Call) and bool(REPORTING.search(source.name_of(call.func)))


def children(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        if field not in NO_CODE:
            yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, ast.AST))


def conditions_of(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, (ast.If, ast.While, ast.IfExp)):
        return [node.test]
    return node.ifs if isinstance(node, ast.comprehension) else []


def kept_apart(text: str, node: ast.expr | ast.stmt, source: Source) -> str:
    """Keeps the new text from running into a keyword that touches the old, as in `if-x:`."""
    begin, end = source.span(node)
    before = " " if re.fullmatch(r"\w\w", source.text[begin - 1 : begin] + text[0]) else ""
    after = " " if re.fullmatch(r"\w\w", text[-1] + source.text[end : end + 1]) else ""
    return before + text + after


def sites_at(node: ast.expr | ast.stmt, mutants: Iterable[Mutant], scope: Scope) -> list[Site]:
    """Where two operators make the same edit, the first names it."""
    operators: dict[str, str] = {}
    for operator, text in mutants:
        operators.setdefault(kept_apart(text, node, scope.source), operator)
    return [Site(node, Mutant(operator, text), scope) for text, operator in operators.items()]


def sites_of_node(node: ast.AST, scope: Scope) -> list[Site]:
    sites = [site for condition in conditions_of(node) for site in sites_at(condition, negate(condition, scope), scope)]
    if isinstance(node, (ast.expr, ast.stmt)):
        operators = KERNEL_OPERATORS + ORDINARY_OPERATORS if scope.is_kernel else ORDINARY_OPERATORS
        sites += sites_at(node, (mutant for operator in operators for mutant in operator(node, scope)), scope)
    return sites


def find_sites(source: Source) -> list[Site]:
    """In the order of the text."""
    sites: list[Site] = []
    waiting: list[tuple[ast.AST, Scope | None]] = [(source.tree, None)]
    while waiting:
        node, scope = waiting.pop()
        if isinstance(node, FUNCTIONS):
            inner = Scope(source, node, scope)
            waiting += [(statement, inner) for statement in node.body]
        elif not is_left_alone(node, source):
            sites += sites_of_node(node, scope) if scope else []
            waiting += [(child, scope) for child in children(node)]
    return sorted(sites, key=lambda site: (site.node.lineno, site.node.col_offset, -source.span(site.node).end))
