"""Tools that the tests of composition share."""

import json

from tests.extension.support import Evolved
from tests.session.support import calling

TOTAL = '''
def total(path: str) -> int:
    """Add up the numbers in a file."""
    return sum(int(line) for line in open(path))
'''
TOTALS = [{"arguments": {"path": "a"}, "files": {"a": f"{n}\n1\n"}, "expect": n + 1} for n in (1, 2, 3)]

NOTE = '''
from agentevolver import function_tool

@function_tool(mutates=True)
def note(text: str) -> str:
    """Add a line to the notes."""
    if not text:
        raise ValueError("There is nothing to note.")
    with open("notes.txt", "a") as file:
        file.write(text + "\\n")
    return text
'''
NOTES = [{"arguments": {"text": text}, "expect_files": {"notes.txt": f"{text}\n"}} for text in "abc"]


def block(*uses, **more):
    """Return the top of the source of a component that calls `tools`."""
    lines = [f"# {key} = {json.dumps(value)}" for key, value in {"uses": uses, **more}.items()]
    return "\n".join(
        ["# /// script", "# [tool.agentevolver]", *lines, "# ///", "from agentevolver import tools"]
    )


QUADRUPLE = f'''{block("double")}
def quadruple(x: int) -> int:
    """Multiply a whole number by four."""
    return tools.call("double", x=tools.call("double", x=x))
'''
QUADRUPLES = [{"arguments": {"x": x}, "expect": 4 * x} for x in (1, 2, 3)]


async def ship(served, name, source, cases, **params):
    tool = Evolved(served.client, name, **params)
    await tool.ship(source, cases)
    return tool


def cell(code):
    return calling("python_run", code=f"from agentevolver import tools\n{code}")


async def run_cell(client, session_id, code):
    arguments = {"code": f"from agentevolver import tools\n{code}"}
    return await client.call("tool.call", name="python_run", arguments=arguments, session_id=session_id)


def lay_out(folder, count, bad=()):
    """Write files whose totals are 0, 2, 4 and so on."""
    for number in range(count):
        (folder / "in" / f"{number:03}.txt").write_text(
            "oops\n" if number in bad else f"{number}\n{number}\n"
        )
