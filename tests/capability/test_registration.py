import subprocess
import sys
import textwrap

import pytest
from pydantic import Field

from agentevolver import Agent, Response, Tool, function_tool
from agentevolver.capability import NotFound, RegistrationError, Rights, Scope
from agentevolver.runtime import load_modules, managers
from agentevolver.tool.server import ToolManager


class EchoTool(Tool):
    name: str = Field(default="echo")
    description: str = Field(default="Repeat a text, to see that calls work.")

    async def __call__(self, text: str) -> Response:
        return Response(message=text)


@pytest.fixture
def manager():
    return ToolManager("tool", Tool)


def test_a_tool_is_registered_under_its_class_field(manager):
    tool = manager.register(EchoTool)

    assert manager.get("echo") is tool
    assert manager.list() == [tool]
    manager.unregister("echo")
    with pytest.raises(NotFound, match="no tool named 'echo'"):
        manager.get("echo")


def test_a_class_without_a_name_is_told_what_to_write(manager):
    class Nameless(Tool):
        async def __call__(self) -> Response:
            return Response()

    with pytest.raises(RegistrationError, match=r"Nameless has no name\. Write `name: str = Field"):
        manager.register(Nameless)


@pytest.mark.parametrize("kind", [EchoTool, Agent])
def test_a_name_in_the_constructor_is_told_where_it_belongs(kind):
    with pytest.raises(RegistrationError, match=r"name: str = Field\(default='other'\)"):
        kind(name="other")


def test_a_plain_function_or_method_is_told_what_to_write(manager):
    class Plain(EchoTool):
        def __call__(self, text: str) -> Response:
            return Response(message=text)

    with pytest.raises(RegistrationError, match="Write `async def __call__`"):
        manager.register(Plain)
    with pytest.raises(RegistrationError, match="@function_tool"):
        manager.register(len)


def test_a_duplicate_names_the_first_holder(manager):
    first = manager.register(EchoTool)

    with pytest.raises(RegistrationError, match="already registered, by EchoTool"):
        manager.register(EchoTool)
    assert manager.get("echo") is first


@pytest.mark.parametrize("description", [None, "Word count."])
def test_a_description_that_says_nothing_draws_a_warning(manager, description):
    def word_count(text: str): ...

    with pytest.warns(UserWarning, match="say when to reach for it"):
        manager.register(function_tool(description=description)(word_count))


def test_a_tool_that_providers_would_refuse_is_not_registered(manager):
    class Opaque: ...

    def measure(thing: Opaque):
        """Measure a thing."""

    with pytest.raises(RegistrationError, match="cannot be written as JSON Schema"):
        manager.register(function_tool(measure))
    with pytest.raises(RegistrationError, match="would refuse the tool name"):
        manager.register(function_tool(name="a.b")(measure))
    assert manager.list() == []


def test_a_built_in_that_its_package_does_not_export_is_an_error(manager, tmp_path, monkeypatch):
    package = tmp_path / "forgetful_default"
    package.mkdir()
    (package / "__init__.py").write_text("__all__ = []")
    source = '''
        from agentevolver import function_tool

        @function_tool
        def ping():
            """Answer, to show that tools work."""
    '''
    (package / "pinging.py").write_text(textwrap.dedent(source))
    monkeypatch.syspath_prepend(tmp_path)

    with pytest.raises(RegistrationError, match=r"pinging\.ping is not exported.*add it to __all__"):
        manager.discover("forgetful_default")


async def test_a_scope_removes_everything_newest_first_and_reports_what_is_left(manager):
    removed = []

    async def disconnect():
        removed.append(("connection", "echo" in manager))

    scope = Scope("plugin:example")
    scope.register(manager, EchoTool)
    scope.defer("stuck", lambda: 1 / 0)
    scope.defer("connection", disconnect)

    left = await scope.close()

    assert removed == [("connection", True)]
    assert manager.list() == []
    assert {label: type(error) for label, error in left.items()} == {"stuck": ZeroDivisionError}


def test_rights_only_narrow():
    rights = Rights().narrowed(tool=["read_*", "grep"]).narrowed(tool=["read_file", "shell"], skill=None)

    assert [name for name in ("read_file", "grep", "shell") if rights.allows("tool", name)] == ["read_file"]
    assert rights.allows("skill", "any")


def test_defining_a_tool_imports_no_server():
    script = "from agentevolver import Tool, Response, function_tool; import sys; print(*sys.modules)"
    # With no environment, since measuring coverage in the child would import sqlite3.
    loaded = subprocess.run(
        [sys.executable, "-c", script], env={}, capture_output=True, text=True, check=True
    )

    modules = set(loaded.stdout.split())
    assert {name.split(".")[1] for name in modules if name.startswith("agentevolver.")} == {
        "capability",
        "discovery",
        "tool",
    }
    assert not modules & {"asyncio", "sqlite3", "anthropic", "openai", "websockets"}


@pytest.mark.parametrize("family", managers(), ids=lambda each: each.kind)
def test_the_built_ins_pass_the_checks_that_a_start_skips(family):
    load_modules()
    fresh = type(family)(family.kind, family.base, described=False)

    for item in family.list():
        fresh.register(item)

    assert fresh.list() == family.list()
