"""Finds the Python code that only chooses how a Triton kernel is launched. Its survivors are shown last."""

from __future__ import annotations

import ast

from python_operators import Scope

# A good kernel gives the same result for any value of these. The size of a block is not among them, since many kernels
# need one that covers a row.
SETTINGS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def sets_only_settings(statement: ast.AST) -> bool:
    if isinstance(statement, ast.If):
        return all(sets_only_settings(each) for each in [*statement.body, *statement.orelse])
    if isinstance(statement, ast.Assign):
        return all(getattr(target, "id", "").lower() in SETTINGS for target in statement.targets)
    return False


def only_chooses_a_launch(node: ast.AST, scope: Scope) -> bool:
    choices = (
        each
        for each in scope.nodes
        if sets_only_settings(each) or (isinstance(each, ast.keyword) and each.arg in SETTINGS)
    )
    return not scope.is_kernel and any(node in ast.walk(choice) for choice in choices)
