"""The operators of generated mutants for Triton kernels, in the form of python_operators.py.

Each is meant to leave a kernel that Triton still compiles, so a narrowed value gets its wide type back.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from python_operators import WIDE_FLOAT, Mutant, Scope, number_in
from python_source import Source

LANGUAGE = re.compile(r"(?:^|\.)(?:triton\.language|gluon\.language|tl|gl)(?:\.\w+)*\.(\w+)$")

# What each atomic stores, given the old value and its argument.
ATOMICS = {
    "atomic_add": "{old} + {new}",
    "atomic_and": "{old} & {new}",
    "atomic_or": "{old} | {new}",
    "atomic_xor": "{old} ^ {new}",
    "atomic_max": "{tl}.maximum({old}, {new})",
    "atomic_min": "{tl}.minimum({old}, {new})",
}
# The parameters that matter here, in their order.
PARAMETERS = {
    "load": ["pointer", "mask", "other"],
    "store": ["pointer", "value", "mask"],
    "program_id": ["axis"],
    "where": ["condition"],
    "zeros": ["shape", "dtype"],
    "full": ["shape", "value", "dtype"],
    **{name: ["pointer", "val", "mask"] for name in [*ATOMICS, "atomic_xchg"]},
}
BOUNDS = ("mask", "other", "boundary_check", "padding_option")
INEXACT = ("sum", "dot", "exp", "exp2", "log", "log2", "sqrt", "rsqrt", "sigmoid", "tanh")


class Builtin:
    """A node as a call of triton.language. The name is empty for any other node."""

    def __init__(self, node: ast.AST | None, source: Source) -> None:
        self.name = ""
        self.arguments: dict[str, ast.expr] = {}
        match = LANGUAGE.search(source.name_of(node.func)) if isinstance(node, ast.Call) else None
        if not match or not isinstance(node, ast.Call):
            return
        self.name = match.group(1)
        self.call = node
        self.module = source.text_of(node.func).partition(".")[0] if isinstance(node.func, ast.Attribute) else ""
        self.arguments = dict(zip(PARAMETERS.get(self.name, []), node.args))  # noqa: B905 (Python 3.8)
        self.arguments.update({keyword.arg: keyword.value for keyword in node.keywords if keyword.arg})


def drop_mask(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    source = scope.source
    builtin = Builtin(node, source)
    if "pointer" not in builtin.arguments or not {"mask", "boundary_check"} & builtin.arguments.keys():
        return
    call = builtin.call
    kept = [source.text_of(argument) for argument in call.args[: PARAMETERS.get(builtin.name, BOUNDS).index("mask")]]
    kept += [f"{each.arg}={source.text_of(each.value)}" for each in call.keywords if each.arg not in (None, *BOUNDS)]
    yield Mutant("drop_mask", f"{source.text_of(call.func)}({', '.join(kept)})")


def change_other(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    other = Builtin(node, scope.source).arguments.get("other")
    if other is not None:
        yield Mutant("change_other", scope.source.replacing(node, other, "1" if number_in(other) == 0 else "0"))


def is_part_of_a_mask(comparison: ast.Compare, scope: Scope) -> bool:
    """Follows the masks of the kernel's calls back through the names that they are made of."""
    builtins = [Builtin(node, scope.source) for node in scope.nodes]
    waiting = [each.arguments["mask"] for each in builtins if "mask" in each.arguments]
    assignments = [node for node in scope.nodes if isinstance(node, ast.Assign)]
    while waiting:
        parts = list(ast.walk(waiting.pop()))
        if comparison in parts:
            return True
        names = {part.id for part in parts if isinstance(part, ast.Name)}
        feeding = [each for each in assignments if getattr(each.targets[0], "id", "") in names]
        assignments = [each for each in assignments if each not in feeding]
        waiting += [each.value for each in feeding]
    return False


def shorten_mask(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    """`boundary` lets one element too many through, and this one too few."""
    if not isinstance(node, ast.Compare) or len(node.ops) != 1 or not isinstance(node.ops[0], (ast.Lt, ast.Gt)):
        return
    if is_part_of_a_mask(node, scope):
        larger = node.comparators[0] if isinstance(node.ops[0], ast.Lt) else node.left
        yield Mutant("mask_off_by_one", scope.source.replacing(node, larger, f"{scope.source.operand(larger)} - 1"))


def drop_effect(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    name = Builtin(node.value, scope.source).name if isinstance(node, ast.Expr) else ""
    if name == "store" or name.startswith("atomic_"):
        yield Mutant("drop_store", "pass")
    elif name.endswith("barrier"):
        yield Mutant("drop_barrier", "pass")


def plain_atomic(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    source = scope.source
    builtin = Builtin(node.value if isinstance(node, ast.Expr) else None, source)
    arguments = builtin.arguments
    if builtin.name not in ATOMICS or not builtin.module or not {"pointer", "val"} <= arguments.keys():
        return
    pointer = source.text_of(arguments["pointer"])
    mask = f", mask={source.text_of(arguments['mask'])}" if "mask" in arguments else ""
    old = f"{builtin.module}.load({pointer}{mask})"
    value = ATOMICS[builtin.name].format(tl=builtin.module, old=old, new=source.operand(arguments["val"]))
    yield Mutant("plain_atomic", f"{builtin.module}.store({pointer}, {value}{mask})")


def change_program_id(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    builtin = Builtin(node, scope.source)
    if builtin.name != "program_id":
        return
    yield Mutant("index_off_by_one", f"({scope.source.text_of(node)} + 1)")
    axis = builtin.arguments.get("axis")
    if axis is not None and number_in(axis) is not None:
        yield Mutant("index_swap", scope.source.replacing(node, axis, "0" if number_in(axis) else "1"))


def drop_guard(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    """The return by which a program past the end of the data leaves."""
    if not isinstance(node, ast.Return) or node.value is not None:
        return
    for guard in scope.nodes:
        if isinstance(guard, ast.If) and guard.body == [node]:
            orders = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
            if any(isinstance(part, orders) for part in ast.walk(guard.test)):
                yield Mutant("drop_guard", "pass")


def narrowed(text: str, tl: str, wide: str) -> str:
    return f"{text}.to({tl}.float16).to({wide})"


def narrow_result(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    builtin = Builtin(node, scope.source)
    if builtin.name in INEXACT and builtin.module:
        yield Mutant("narrow_float", narrowed(scope.source.text_of(node), builtin.module, f"{builtin.module}.float32"))


def narrow_accumulator(node: ast.expr | ast.stmt, scope: Scope) -> Iterator[Mutant]:
    """Rounds after each step a sum that starts as tl.zeros or tl.full of a wide type."""
    if not isinstance(node, ast.AugAssign) or not isinstance(node.op, ast.Add) or not isinstance(node.target, ast.Name):
        return
    source, name = scope.source, node.target.id
    for start in scope.nodes:
        if not isinstance(start, ast.Assign) or getattr(start.targets[0], "id", "") != name:
            continue
        builtin = Builtin(start.value, source)
        dtype = builtin.arguments.get("dtype")
        if dtype is not None and builtin.module and WIDE_FLOAT.search(source.name_of(dtype)):
            total = narrowed(f"({name} + {source.operand(node.value)})", builtin.module, source.text_of(dtype))
            yield Mutant("narrow_float", f"{name} = {total}")
            return


KERNEL_OPERATORS = [
    drop_effect,
    plain_atomic,
    drop_mask,
    shorten_mask,
    change_other,
    change_program_id,
    drop_guard,
    narrow_accumulator,
    narrow_result,
]
