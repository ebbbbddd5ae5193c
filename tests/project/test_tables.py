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


def owners():
    """The module that owns each table."""
    tables = {
        "store": "commits migrations",
        "event": "streams events large_payloads",
        "session": "sessions tasks accepted passages spending barred_users",
        "approval": "approvals modes allowances",
        "gateway": "tokens receipts config_snapshots",
        "cluster": "cluster",
    }
    found = {table: module for module, names in tables.items() for table in names.split()}
    for script in (PACKAGE / "store" / "migrations").glob("*.sql"):
        for table in CREATED.findall(script.read_text(encoding="utf-8")):
            if script.name.startswith("0006"):
                found[table] = "extension"
            elif table.startswith(("memory_", "channel_")):
                found[table] = table.partition("_")[0]
    return found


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
    owner = owners()
    trespasses = [
        f"{path.relative_to(PACKAGE)}:{line} names {table}, a table of {owner[table]}"
        for path in sorted(PACKAGE.rglob("*.py"))
        for line, table in tables_named(path.read_text(encoding="utf-8"))
        if table in owner and owner[table] != path.relative_to(PACKAGE).parts[0]
    ]
    assert not trespasses, "Call a method of the owner instead:\n" + "\n".join(trespasses)


def test_every_table_has_an_owner():
    created = {
        table
        for script in PACKAGE.rglob("*.sql")
        for table in CREATED.findall(script.read_text(encoding="utf-8"))
    }
    assert "events" in created
    assert created <= owners().keys()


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
