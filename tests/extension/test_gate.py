import base64
import os
from pathlib import Path

import pytest

from agentevolver.capability import Forbidden, InvalidRequest, NotVerified, TooLarge
from agentevolver.sandbox import Sandbox

from .support import DOUBLES, Evolved, check, double, doubles, new_session, statuses

LINE_COUNT = """
from pathlib import Path
from pydantic import Field
from agentevolver import Response, ResponseType, Tool

class LineCountTool(Tool):
    name: str = Field(default="line_count")
    description: str = Field(default="Count the lines of a UTF-8 text file.")
    mutates: bool = Field(default=False)

    async def __call__(self, path: str, ctx=None, **kwargs) -> Response:
        lines = len(Path(path).read_text(encoding="utf-8").splitlines())
        return Response(type=ResponseType.TOOL, success=True, message=f"{lines} lines", data={"lines": lines})
"""


def line_cases(*counts):
    return [{"arguments": {"path": "a"}, "files": {"a": "x\n" * n}, "expect": {"lines": n}} for n in counts]


async def test_a_tool_class_goes_live_and_reads_the_callers_workspace_but_nothing_outside(served, tmp_path):
    tool = Evolved(served.client, "line_count")
    await tool.ship(LINE_COUNT, line_cases(0, 1, 2))
    session = await served.client.call("session.create")
    workspace = Path(session["workspace"])
    (workspace / "notes.txt").write_text("a\nb\nc\n")
    (tmp_path / "outside.txt").write_text("a\n")
    (workspace / "link").symlink_to(tmp_path / "outside.txt")

    answer = await tool.call(session["session_id"], path="notes.txt")

    assert (answer["message"], answer["data"], answer["version"]) == ("3 lines", {"lines": 3}, 1)
    for path in ("link", os.path.relpath(tmp_path / "outside.txt", workspace)):
        assert not (await tool.call(session["session_id"], path=path))["success"]
    (version,) = (await tool.ask("get"))["versions"]
    assert (version["description"], version["mutates"]) == ("Count the lines of a UTF-8 text file.", False)


async def test_a_check_with_nothing_to_run_is_skipped_and_a_known_digest_keeps_its_number(tool):
    first = await tool.propose(double())
    again = await tool.propose("\ufeff" + double().replace("\n", "\r\n"), doubles(4, 5))

    assert list(statuses(first).values()) == ["passed", "passed", *["skipped"] * 5]
    assert (again["version"], again["digest"], again["verdict"]) == (1, first["digest"], "failed")
    assert "add a third case" in check(again, "own_cases")["detail"]
    with pytest.raises(NotVerified):
        await tool.ask("promote", digest=first["digest"])


async def test_values_are_compared_as_json_and_each_failure_shows_expected_beside_actual(served):
    source = '''
from agentevolver import function_tool

@function_tool
def give(what: str):
    """Return a sample."""
    if what == "no":
        raise ValueError("Not that.")
    samples = {"one": 1, "pair": (1, 2), "lazy": (n for n in [1]), "root": 2**0.5, "none": None}
    return (samples | {"big": 10**30, "box": {"result": 1}, "odd": object()})[what]
'''
    table = [
        ("one", {"expect": 1.0}, "passed"),
        ("one", {"expect": {"result": 1}}, "passed"),
        ("one", {"expect": True}, "failed"),
        ("one", {"expect_failure": True}, "failed"),
        ("box", {"expect": {"result": 1}}, "passed"),
        ("box", {"expect": 1}, "failed"),
        ("pair", {"expect": [1, 2]}, "passed"),
        ("lazy", {"expect": [1]}, "passed"),
        ("root", {"expect": 1.414, "tolerance": 0.001}, "passed"),
        ("root", {"expect": 1.414}, "failed"),
        ("big", {"expect": 10**30 + 1}, "failed"),
        ("none", {"expect": None}, "passed"),
        ("no", {"expect": None}, "failed"),
        ("no", {"expect_failure": True}, "passed"),
        (7, {"expect_failure": True}, "passed"),
        ("crash", {"expect_failure": True}, "failed"),
        ("odd", {"expect_failure": True}, "failed"),
        ("box", {"expect_schema": {"required": ["result"]}}, "passed"),
        ("box", {"expect_schema": {"required": ["status"]}}, "failed"),
    ]

    report = await Evolved(served.client, "give").propose(
        source, [{"arguments": {"what": what}, **expectation} for what, expectation, _ in table]
    )

    shown = check(report, "own_cases")["cases"]
    assert [(each["given"], each["status"]) for each in shown] == [
        (f'{{"what": {what!r}}}'.replace("'", '"'), status)
        for what, _, status in sorted(table, key=lambda row: row[2])
    ]
    assert (shown[0]["expected"], shown[0]["actual"]) == ("true", "1")


async def test_ordinary_python_is_a_tool_and_its_answers_are_the_same_in_every_process(served):
    source = """
import array, dataclasses, datetime, sys
from random import random
from pydantic import BaseModel
from .words import LETTERS

@dataclasses.dataclass
class Visit:
    day: datetime.date
    tags: set

class Tagged(BaseModel):
    tags: set[str]

class Blob(BaseModel, ser_json_bytes="hex"):
    data: bytes

async def give(what: str):
    if what == "exit":
        sys.exit("No more.")
    samples = {"set": {100, 3, 64, 8}, "views": [{"a": 1}.keys(), range(2)], "array": array.array("i", [1])}
    samples |= {"model": Tagged(tags=set(LETTERS)), "blob": Blob(data=bytes([255]))}
    yield (samples | {"entry": Visit(datetime.date(2024, 2, 29), set(LETTERS)), "bytes": bytes([255])})[what]
"""
    answers = {
        "set": [3, 8, 64, 100],
        "views": [["a"], [0, 1]],
        "array": [1],
        "blob": {"data": "ff"},
        "model": {"tags": [*"abcdefgé"]},
        "entry": {"day": "2024-02-29", "tags": [*"abcdefgé"]},
    }
    cases = [{"arguments": {"what": what}, "expect": [answer]} for what, answer in answers.items()]
    cases += [{"arguments": {"what": what}, "expect_failure": True} for what in ("exit", "bytes")]
    files = {"tool.py": source, "words.py": "LETTERS = 'égfedcba'"}

    report = await Evolved(served.client, "give").ask("propose", files=files, cases=cases)

    assert [each["detail"].split("\n")[0] for each in check(report, "own_cases")["cases"]] == [
        "It crashed. SystemExit: No more.",
        "It crashed. TypeError: The result holds bytes that are not text. Return them as base64.",
        *[""] * len(answers),
    ]


async def test_each_case_has_a_fresh_process_and_workspace_and_is_never_sent_what_it_expects(tool):
    body = """
    import builtins, os, sys
    builtins.runs = getattr(builtins, "runs", 0) + 1
    request = sys._getframe(1).f_locals["request"]
    return [builtins.runs, os.listdir(), "expect" in set(request), request["arguments"]]
    """
    cases = [
        {"arguments": {"x": x}, "files": {f"{x}.txt": ""}, "expect": [1, [f"{x}.txt"], False, {"x": x}]}
        for x in range(3)
    ]

    assert (await tool.propose(double(body), cases))["verdict"] == "passed"


@pytest.mark.slow
async def test_a_revision_that_drops_what_the_live_version_does_is_refused(served, tool):
    live = await tool.ship(double())
    starts = served.runtime.require(Sandbox).starts

    report = await tool.propose(double("return x * 2 if x > 2 else 0"), doubles(*range(10, 60)))

    assert statuses(report)["own_cases"] == "passed"
    assert check(report, "inherited_cases")["failures"] == 2
    assert served.runtime.require(Sandbox).starts == starts + 1
    assert await tool.live() == live


@pytest.mark.slow
async def test_a_tool_that_writes_must_say_so_and_show_what_it_writes(tool):
    source = double('open("out.txt", "w").write(str(x))\nreturn x * 2')

    undeclared = await tool.propose(source)
    unshown = await tool.propose(source, mutates=True)
    files = [DOUBLES[0] | {"expect_files": {"out.txt": {"base64": base64.b64encode(b"1").decode()}}}]
    wrong = [DOUBLES[1] | {"expect_files": {"out.txt": "3"}}]
    shown = await tool.propose(source, DOUBLES + files + wrong, mutates=True)

    assert "set mutates to true" in check(undeclared, "own_cases")["cases"][0]["detail"]
    assert "expect_files" in check(unshown, "own_cases")["detail"]
    assert check(shown, "own_cases")["detail"] == "1 of 5 cases failed."
    assert check(shown, "own_cases")["cases"][0]["detail"] == 'In out.txt, line 1: expected "3", got "2".'


@pytest.mark.slow
async def test_broken_code_fails_a_check_and_leaves_the_live_version_answering(served, tool):
    live = await tool.ship(double())
    for source, failing, says in [
        ("def double(x:\n", "contract", "SyntaxError"),
        (double(name="triple"), "contract", "named double. It defines triple"),
        ("import threading\ndef double(x: threading.Thread): ...", "contract", "JSON Schema"),
        ("def double(größe: int): ...", "contract", "ASCII"),
        ("import os\nos._exit(0)", "contract", "exited"),
        (double("import os; os._exit(3)"), "own_cases", "exited"),
        (double("return bytearray(8 << 30)"), "own_cases", "memory"),
        (double("while True: print('x' * 9999)"), "own_cases", "printed"),
        (double("return float('nan')"), "own_cases", "got null"),
    ]:
        report = await tool.propose(source)
        assert (report["verdict"], statuses(report)[failing]) == ("failed", "failed"), source
        assert says in str(check(report, failing)), source

    await served.client.call("config.set", key="evolution.case_timeout_s", value=2)
    endless = check(await tool.propose(double("while True: pass")), "own_cases")
    assert [case["status"] for case in endless["cases"]] == ["failed", "skipped", "skipped"]
    assert "timed out" in endless["cases"][0]["detail"]
    assert (await tool.call(x=4))["data"] == 8
    assert await tool.live() == live


async def test_a_malformed_proposal_is_refused_with_the_cause_and_stores_nothing(served, tool):
    await served.client.call("secret.set", name="BANK_TOKEN", value="hunter2-hunter2")
    files = {"tool.py": double()}
    for params, error, says in [
        ({"files": files, "cases": [{"arguments": {}}]}, InvalidRequest, "Case 1: It expects nothing"),
        ({"files": files, "cases": [{"expect": 1, "expect_failure": True}]}, InvalidRequest, "stand alone"),
        ({"files": files, "cases": [{"expct": 1}]}, InvalidRequest, "'expct' is not part of a case"),
        ({"files": files, "cases": [{"expect": 1, "files": {"../a": ""}}]}, InvalidRequest, "relative"),
        (
            {"files": files, "cases": [{"expect": 1, "files": {"a": {"from": "b"}}}]},
            InvalidRequest,
            "session",
        ),
        ({"files": files, "cases": [{"expect_schema": {"type": 3}}]}, InvalidRequest, "not a JSON Schema"),
        ({"files": files, "cases": doubles(*range(501))}, TooLarge, "at most 500"),
        ({"files": {"main.py": ""}}, InvalidRequest, "must include tool.py"),
        ({"files": files | {"/etc/x": ""}}, InvalidRequest, "relative"),
        ({"files": files | {"tool.py/x": ""}}, InvalidRequest, "folder of another"),
        ({"files": {"tool.py": "#" * 400_001}}, TooLarge, "400,000"),
        ({"files": {"tool.py": "TOKEN = 'hunter2-hunter2'"}}, InvalidRequest, "value of a secret"),
        ({"files": {"tool.py": "# /// script\n# x = [\n# ///"}}, InvalidRequest, "block cannot be read"),
        ({"files": files, "grants": {"packages": ["x @ file:///x.whl"]}}, InvalidRequest, "package name"),
        ({"files": files, "grants": {"packages": ["--index-url=x"]}}, InvalidRequest, "package name"),
        ({"path": "tool.py"}, InvalidRequest, "session_id"),
    ]:
        with pytest.raises(error, match=says):
            await tool.ask("propose", **params)
    with pytest.raises(InvalidRequest, match="built-in"):
        await Evolved(served.client, "shell").propose(double(name="shell"))

    assert (await served.client.call("extension.list"))["components"] == []


async def test_a_path_is_read_only_inside_the_workspace(served, tool, tmp_path):
    session_id = await new_session(served.client)
    workspace = Path((await served.client.call("session.get", session_id=session_id))["workspace"])
    (tmp_path / "outside.py").write_text(double())
    (workspace / "link.py").symlink_to(tmp_path / "outside.py")
    (workspace / "kit").mkdir()
    (workspace / "kit/tool.py").write_text(
        double("return twice(x)", header="from maths import twice"), "utf-16"
    )
    (workspace / "kit/maths.py").write_text("def twice(x): return 2 * x")
    (workspace / "kit/cases").mkdir()
    for passed_over in ("cases/large.xlsx", "tool.py.swp"):
        (workspace / "kit" / passed_over).write_bytes(bytes(500_000))

    report = await tool.ask("propose", session_id=session_id, path="kit", cases=DOUBLES)

    assert (report["verdict"], report["draft"]) == ("passed", True)
    assert (await tool.ask("source", digest=report["digest"]))["files"].keys() == {"tool.py", "maths.py"}
    (workspace / ".env").write_text("API_TOKEN=of-this-project")
    with pytest.raises(InvalidRequest, match="holds secrets"):
        copied = [DOUBLES[0] | {"files": {"a": {"from": ".env"}}}]
        await tool.ask("propose", session_id=session_id, path="kit", cases=copied)
    (workspace / "kit/extra.py").symlink_to(tmp_path / "outside.py")
    for path in ("link.py", os.path.relpath(tmp_path / "outside.py", workspace), "kit"):
        with pytest.raises(Forbidden, match="outside the workspace"):
            await tool.ask("propose", session_id=session_id, path=path, cases=DOUBLES)


@pytest.mark.slow
async def test_a_tool_class_is_set_up_as_pydantic_would_however_it_asks(served):
    setups = [
        "factor: int = Field(default_factory=lambda: 2)",
        "factor: int = Field('2', validate_default=True)",
        "factor: int = 0\n    def __init__(self): super().__init__(factor='2')",
        "factor: int = 0\n    def model_post_init(self, _): self.factor = 2",
        "factor: int = 0\n    @model_validator(mode='before')\n    def fill(cls, _): return {'factor': 2}",
    ]
    for setup in setups:
        source = f"""
from pydantic import model_validator

class Double(Tool):
    name: str = "double"
    description: str = "Multiply a whole number by two."
    mutates: bool = False
    {setup}
    async def __call__(self, x: int): return x * self.factor
"""
        report = await Evolved(served.client).propose(source)

        assert report["verdict"] == "passed", (setup, report["checks"])


async def test_arguments_are_checked_and_converted_as_for_a_built_in(served):
    source = """
def show(n: int, ratio: float = 1.5, names: list[str] | None = None, size: int = Field(2, ge=1)):
    return repr([n, ratio, names, size])

def plain(n: int, sizes: list[float], text: str = "a"):
    return repr([n, sizes, text])
"""
    table = {
        "show": [
            ({"n": 1}, "[1, 1.5, None, 2]"),
            ({"n": "2", "ratio": 3}, "[2, 3.0, None, 2]"),
            ({"n": 1, "size": 3}, "[1, 1.5, None, 3]"),
            ({"n": 1, "size": 0}, None),
        ],
        "plain": [
            ({"n": 1, "sizes": [0.5]}, "[1, [0.5], 'a']"),
            ({"n": 1, "sizes": [2]}, "[1, [2.0], 'a']"),
            ({"n": 1.0, "sizes": []}, "[1, [], 'a']"),
            ({"n": 1, "sizes": [], "other": 1}, None),
            ({"n": 1, "sizes": ["big"]}, None),
            ({"n": 1}, None),
        ],
    }
    for name, rows in table.items():
        cases = [
            {"arguments": given, **({"expect": text} if text else {"expect_failure": True})}
            for given, text in rows
        ]
        report = await Evolved(served.client, name).propose(source, cases)
        assert report["verdict"] == "passed", check(report, "own_cases")["cases"][0]
