"""Each table has one owning module, and the others reach it through that module's methods."""

import ast
import re

import pytest

from tests.support.docs import ROOT

PACKAGE = ROOT / "agentevolver"
CREATED = re.compile(r"CREATE (?:VIRTUAL )?TABLE (?:IF NOT EXISTS )?(\w+)")
BEFORE_A_TABLE = r"\b(?:FROM|JOIN|INTO|UPDATE|TABLE|EXISTS|USING|TRUNCATE)\s+"
# A name, which may follow other names and their aliases.
LISTED = BEFORE_A_TABLE + r'((?:"?\w+"?(?:\s+(?:AS\s+)?[a-z]\w*)?\s*,\s*)*"?\w+)'
# Capitals tell SQL from prose, except in a string that begins as a statement does.
LOWERCASE_SQL = re.compile(r"\s*(?:select .* from|insert into|update \w+ set|delete from) ")


def created():
    """Yield each table, with the module whose migrations make it."""
    yield from (
        (table, "store") for table in CREATED.findall((PACKAGE / "store/schema.py").read_text("utf-8"))
    )
    for script in PACKAGE.glob("*/migrations/*.sql"):
        yield from ((table, script.parents[1].name) for table in CREATED.findall(script.read_text("utf-8")))


def tables_named(source):
    """Yield each name that stands where SQL expects a table, with its line.

    Where a file fills in a table's name as it runs, any of its strings may be that name.
    """
    strings = [
        (node.lineno, node.value)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    if any(re.search(BEFORE_A_TABLE + r'"?(?:\{\w*\}|%s|$)', text) for _, text in strings):
        yield from ((line, text) for line, text in strings if text.isidentifier())
    for line, text in strings:
        for listed in re.findall(LISTED, text, re.IGNORECASE if LOWERCASE_SQL.match(text) else 0):
            for item in listed.split(","):
                yield line, item.split()[0].strip('"')


def test_no_module_holds_sql_that_names_the_table_of_another():
    owner = dict(created())
    trespasses = [
        f"{path.relative_to(PACKAGE)}:{line} names {table}, a table of {owner[table]}"
        for path in sorted(PACKAGE.rglob("*.py"))
        for line, table in tables_named(path.read_text(encoding="utf-8"))
        if table in owner and owner[table] != path.relative_to(PACKAGE).parts[0]
    ]
    assert not trespasses, "Call a method of the owner instead:\n" + "\n".join(trespasses)


def test_a_table_is_made_and_changed_by_the_migrations_of_one_module():
    owner = dict(created())

    assert owner["events"] == "event" and len(owner) == len(list(created()))
    for script in PACKAGE.glob("*/migrations/*.sql"):
        changed = re.findall(r"(?:ALTER TABLE|DROP TABLE|INDEX \w+ ON) (\w+)", script.read_text("utf-8"))
        assert {owner[table] for table in changed} <= {script.parents[1].name}, script


@pytest.mark.parametrize(
    ("source", "tables"),
    [
        ('q = "SELECT 1 FROM a JOIN b ON a.x = b.x"', {"a", "b"}),
        ('q = "SELECT 1 FROM a x, b AS y, c WHERE x.n = 1"', {"a", "b", "c"}),
        ('q = f"DELETE FROM a WHERE id IN (SELECT {column} FROM b)"', {"a", "b"}),
        ('q = ("UPDATE "\n"a SET n = 1")', {"a"}),
        ("q = 'INSERT INTO \"a\" (x, y) VALUES (?, ?)'", {"a"}),
        ('q = "select 1 from a where n = 1"', {"a"}),
        ('q = [f"DELETE FROM {table}" for table in ("a", "b")]', {"a", "b"}),
        ('"""Reads from events, and updates tasks."""', set()),
    ],
)
def test_tables_are_found_wherever_sql_names_them(source, tables):
    assert {table for _, table in tables_named(source)} == tables
