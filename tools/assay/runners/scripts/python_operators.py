"""The operators of generated mutants that apply to any Python function, a Triton kernel too.

Each takes a node of the syntax tree, and yields the operator's name and the node's new text for each mutant of it.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from python_source import Function, Source

SWAPS: dict[type[ast.AST], list[tuple[str, str]]] = {
    ast.Lt: [("relational", ">="), ("boundary", "<=")],
    ast.LtE: [("relational", ">"), ("boundary", "<")],
    ast.Gt: [("relational", "<="), ("boundary", ">=")],
    ast.GtE: [("relational", "<"), ("boundary", ">")],
    ast.Eq: [("relational", "!=")],
    ast.NotEq: [("relational", "==")],
    ast.Is: [("relational", "is not")],
    ast.IsNot: [("relational", "is")],
    ast.In: [("relational", "not in")],
    ast.NotIn: [("relational", "in")],
    ast.Add: [("arithmetic", "-")],
    ast.Sub: [("arithmetic", "+")],
    ast.Mult: [("arithmetic", "/")],
    ast.Div: [("arithmetic", "*")],
    ast.FloorDiv: [("arithmetic", "*")],
    ast.Mod: [("arithmetic", "//")],
    ast.Pow: [("arithmetic", "*")],
    ast.BitAnd: [("bitwise", "|")],
    ast.BitOr: [("bitwise", "&")],
    ast.BitXor: [("bitwise", "&")],
    ast.LShift: [("bitwise", ">>")],
    ast.RShift: [("bitwise", "<<")],
    ast.And: [("logical", "or")],
    ast.Or: [("logical", "and")],
}
# In a kernel most products are offsets, and Triton takes no quotient for one.
KERNEL_SWAPS = {**SWAPS, ast.Mult: [("arithmetic", "+")]}

EPSILON = re.compile(r"(^|[._])eps(ilon)?(_|$)", re.IGNORECASE)
LARGEST_EPSILON = 1e-4
WIDE_FLOAT = re.compile(r"\.float(32|64)$")


class Mutant(NamedTuple):
    operator: str
    text: str


class Binding(NamedTuple):
    """The lines on which a name surely has a value."""

    name: str
    after: int
    until: int


def assigned_by(statement: ast.AST) -> list[str]:
    if isinstance(statement, (ast.Global, ast.Nonlocal)):
        return statement.names
    has_value = isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value is not None
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)] if has_value else []
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def bindings_in(node: ast.AST) -> Iterator[Binding]:
    """A parameter holds in the whole function, and an assignment to the end of its block."""
    if isinstance(node, ast.arg):
        yield Binding(node.arg, 0, sys.maxsize)
    for _, block in ast.iter_fields(node):
        if not isinstance(block, list) or not block or not isinstance(block[0], ast.stmt):
            continue
        for statement in block:
            for name in assigned_by(statement):
                yield Binding(name, statement.end_lineno + 1, block[-1].end_lineno)


class Scope:
    """The function that holds a node."""

    def __init__(self, source: Source, function: Function, outer: Scope | None) -> None:
        self.source = source
        self.function = function
        self.outer = outer
        self.is_kernel = source.is_kernel(function)
        self.nodes = list(ast.walk(function))
        self.bindings = [binding for node in self.nodes for binding in bindings_in(node)]

    def has_value(self, name: str, line: int) -> bool:
        return any(each.name == name and each.after <= line <= each.until for each in self.bindings)

    def swaps(self, operator: ast.AST) -> list[tuple[str, str]]:
        return (KERNEL_SWAPS if self.is_kernel else SWAPS).get(type(operator), [])


def number_in(node: ast.expr | None) -> float | None:
    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return node.value if is_number else None  # type: ignore[union-attr]


def is_sequence(node: ast.expr) -> bool:
    """Another operator on it could only raise TypeError."""
    if isinstance(node, ast.BinOp):
        return is_sequence(node.left) or is_sequence(node.right)
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, (str, bytes))
    return is_text or isinstance(node, (ast.JoinedStr, ast.List, ast.Tuple, ast.ListComp))


def operand_pairs(node: ast.AST) -> list[tuple[ast.expr, ast.AST, ast.expr]]:
    """Each binary operator of the node, between its operands."""
    if isinstance(node, ast.Compare):
        lefts = [node.left, *node.comparators]
        return [(lefts[i], operator, lefts[i + 1]) for i, operator in enumerate(node.ops)]
    if isinstance(node, ast.BoolOp):
        return [(node.values[i], node.op, right) for i, right in enumerate(node.values[1:])]
    if isinstance(node, ast.BinOp) and not is_sequence(node):
        return [(node.left, node.op, node.right)]
    if isinstance(node, ast.AugAssign) and not is_sequence(node.value):
        return [(node.target, node.op, node.value)]
    return []


def swap_operators(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    source = scope.source
    suffix = "=" if isinstance(node, ast.AugAssign) else ""
    for left, operator, right in operand_pairs(node):
        for name, text in scope.swaps(operator):
            edit = source.operator_after(left, right, text + suffix)
            yield Mutant(name, source.edited(source.span(node), [edit]))


def negate(condition: ast.expr, scope: Scope) -> Iterator[Mutant]:
    """A single comparison is negated already, by `relational`."""
    is_comparison = isinstance(condition, ast.Compare) and len(condition.ops) == 1
    if isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
        yield Mutant("negate", scope.source.operand(condition.operand))
    elif not is_comparison and not isinstance(condition, ast.Constant):
        yield Mutant("negate", f"not {scope.source.operand(condition)}")


def overwrites(statement: ast.Assign | ast.AnnAssign, scope: Scope) -> bool:
    """Without the first assignment to a name, its use could only raise NameError."""
    return statement.value is not None and all(
        scope.has_value(name, statement.lineno) for name in assigned_by(statement)
    )


def drop_statement(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    if isinstance(node, ast.Expr) and isinstance(node.value, (ast.Call, ast.Await)):
        yield Mutant("drop_call", "pass")
    elif isinstance(node, ast.AugAssign) or (isinstance(node, (ast.Assign, ast.AnnAssign)) and overwrites(node, scope)):
        yield Mutant("drop_assignment", "pass")


def other_result(value: ast.expr, scope: Scope) -> str | None:
    if isinstance(value, ast.Constant) and isinstance(value.value, bool):
        return str(not value.value)
    if number_in(value) is not None:
        return "0" if number_in(value) else "1"
    if scope.is_kernel or (isinstance(value, ast.Constant) and value.value is None):
        return None
    return "None"


def change_result(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    other = other_result(node.value, scope) if isinstance(node, ast.Return) and node.value else None
    if other is not None:
        yield Mutant("return", f"return {other}")


def is_epsilon(node: ast.expr, source: Source) -> bool:
    return 0 < (number_in(node) or 0) <= LARGEST_EPSILON or bool(EPSILON.search(source.name_of(node)))


def drop_epsilon(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    """From a sum, or from a lower bound such as max(norm, eps)."""
    source = scope.source
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        first, second = node.left, node.right
    elif isinstance(node, ast.Call) and len(node.args) == 2 and re.search(r"\bmax(imum)?$", source.name_of(node.func)):
        first, second = node.args
    else:
        return
    for kept, dropped in ((first, second), (second, first)):
        if is_epsilon(dropped, source) and not isinstance(kept, ast.Starred):
            begins_the_sum = source.span(kept).begin == source.span(node).begin
            yield Mutant("drop_epsilon", source.text_of(kept) if begins_the_sum else source.operand(kept))


def as_cast(node: ast.AST, source: Source) -> tuple[ast.expr, str] | None:
    """The value and the name of the type, for x.to(T), x.cast(T), tl.cast(x, T) and x.float()."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return None
    arguments = node.args + [keyword.value for keyword in node.keywords if keyword.arg == "dtype"]
    if len(arguments) != len(node.args) + len(node.keywords):
        return None
    shape = (node.func.attr, len(arguments))
    if shape in (("to", 1), ("cast", 1)):
        return node.func.value, source.name_of(arguments[0])
    if shape == ("cast", 2):
        return arguments[0], source.name_of(arguments[1])
    return (node.func.value, "torch.float32") if shape == ("float", 0) else None


def drop_widening(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    cast = as_cast(node, scope.source)
    if cast is None:
        return
    value, type_name = cast
    if WIDE_FLOAT.search(type_name):
        yield Mutant("narrow_float", scope.source.operand(value))
    elif scope.is_kernel and re.search(r"\.u?int64$", type_name):
        yield Mutant("narrow_index", scope.source.operand(value))


ORDINARY_OPERATORS = [drop_epsilon, drop_widening, swap_operators, drop_statement, change_result]
