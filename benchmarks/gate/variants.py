"""Deriving versions of a solution, each with one small change to its syntax tree."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Mod,
    ast.Mod: ast.FloorDiv,
}


def variants(source: str) -> list[str]:
    """Return every distinct version that is one change away, in a fixed order."""
    tree = ast.parse(source)
    return list(dict.fromkeys(ast.unparse(each) for each in _changed(tree)))


def _changed(node: ast.AST) -> Iterator[ast.AST]:
    """Yield copies of a node with one change, in it or anywhere below it."""
    yield from _replacements(node)
    # No case reads the words of a refusal, so changing them would only add correct versions.
    if isinstance(node, ast.Raise):
        return
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            yield from (_with(node, field, each) for each in _changed(value))
        elif isinstance(value, list):
            for at, item in enumerate(value):
                for each in _changed(item) if isinstance(item, ast.AST) else ():
                    yield _with(node, field, [*value[:at], each, *value[at + 1 :]])


def _replacements(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Constant(value=bool(truth)):
            return [ast.Constant(not truth)]
        case ast.Constant(value=int(number) | float(number)):
            return [ast.Constant(number + 1), ast.Constant(number - 1)]
        case ast.Constant(value=str(text)) if text:
            return [ast.Constant(text[:-1])]
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.BoolOp(values=operands):
            return list(operands)
        case ast.Call(func=ast.Attribute(value=receiver, attr="lower" | "upper" | "strip" | "replace")):
            return [receiver]
        case ast.If() | ast.AugAssign() | ast.Expr():
            return [ast.Pass()]
    return [_SWAPS[type(node)]()] if type(node) in _SWAPS else []


def _with(node: ast.AST, field: str, value: Any) -> ast.AST:
    changed = copy.copy(node)
    setattr(changed, field, value)
    return changed
