"""PostgreSQL is stricter than SQLite, on which most tests run. So it is shown every statement that we have.

Those that are put together from a function's arguments cannot be read off the source. Tests that use the
fixture `either_database` run them.
"""

import ast
import importlib
import re
from pathlib import Path

import pytest

import agentevolver

pytestmark = pytest.mark.cluster

PACKAGE = Path(agentevolver.__file__).parent
WHOLE_STATEMENT = re.compile(r"(SELECT|INSERT INTO|UPDATE|DELETE FROM|WITH) ")


def not_only_for_sqlite(node):
    yield node
    has_two_forms = isinstance(node, ast.If) and ast.unparse(node.test) == "tx.dialect == 'SQLite'"
    for child in node.orelse if has_two_forms else ast.iter_child_nodes(node):
        yield from not_only_for_sqlite(child)


def statements():
    """Yield the place and text of each statement that is given to a store or a transaction."""
    for path in sorted(PACKAGE.rglob("*.py")):
        parts, source = path.relative_to(PACKAGE.parent).with_suffix("").parts, path.read_text("utf-8")
        has_its_own_file = parts[1:] == ("undo", "archive")  # That one is SQLite in a cluster too.
        if parts[1] == "store" or has_its_own_file or not WHOLE_STATEMENT.search(source):
            continue
        names = vars(importlib.import_module(".".join(parts)))
        for call in not_only_for_sqlite(ast.parse(source)):
            if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("execute", "all", "one"):
                for text in call.args[:1]:
                    try:
                        sql = eval(ast.unparse(text), {**names, "__builtins__": {}})
                    except NameError:
                        continue
                    if isinstance(sql, str) and WHOLE_STATEMENT.match(sql):
                        yield f"{path.relative_to(PACKAGE)}:{call.lineno}", sql


async def test_postgresql_accepts_every_statement_in_the_package(store):
    import psycopg

    from agentevolver.store.postgres.connections import numbered

    async def objection(sql):
        prepare = f"PREPARE tried AS {numbered(sql).decode()}; DEALLOCATE tried"
        try:
            await store.execute(prepare)
        except psycopg.Error as error:
            return str(error)

    found = dict(statements())
    objections = {place: await objection(sql) for place, sql in found.items()}

    assert len(found) > 100
    assert await objection("SELECT MAX(fence, ?) FROM streams")
    assert {place: each for place, each in objections.items() if each} == {}
