"""A model replaces only a file whose present text it has before it."""

import pytest

from agentevolver.model import Call, HttpError, Turn

from .session import payloads

ORIGINAL = "# Shop\nAn uncommitted line.\nThe end.\n"
WRITE = Call("write_file", {"path": "README.md", "content": "New.\n"})
EDIT = Call("edit_file", {"path": "README.md", "old": "Shop", "new": "Store"})


@pytest.fixture(autouse=True)
def readme(session):
    (session.workspace / "README.md").write_text(ORIGINAL)
    return session.workspace / "README.md"


def read(**more):
    return Call("read_file", {"path": "./README.md", **more})


def turns(*calls):
    return [*(Turn(calls=each if isinstance(each, list) else [each]) for each in calls), "Done."]


def writes(events):
    return [each for each in payloads(events, "tool.completed") if each["name"] == "write_file"]


@pytest.mark.parametrize(
    ("calls", "words"),
    [
        ([WRITE], "Read it with read_file first"),
        ([[read(), WRITE]], "Read it with read_file first"),
        ([read(limit=1), WRITE], "Read on from offset=2"),
        ([read(limit=1), read(offset=3), WRITE], "Read on from offset=2"),
        ([EDIT, WRITE], "Read it with read_file first"),
        ([read(), Call("shell", {"command": "echo more >> README.md"}), WRITE], "changed since"),
    ],
    ids=["unread", "read-in-the-same-reply", "part", "gap", "only-edited", "changed-by-a-command"],
)
async def test_a_file_that_the_model_has_not_seen_is_not_replaced(session, readme, calls, words):
    (result,) = writes(await session.run(turns(*calls)))

    assert not result["success"] and words in result["message"]
    assert "An uncommitted line." in readme.read_text()


@pytest.mark.parametrize(
    "calls",
    [
        [read(), WRITE],
        [read(offset=2), read(limit=1), WRITE],
        [read(), EDIT, WRITE],
        [read(), [EDIT, WRITE, WRITE], WRITE],
    ],
    ids=["read", "in-pages", "read-and-edited", "written"],
)
async def test_a_file_that_the_model_has_seen_is_replaced(session, readme, calls):
    assert all(each["success"] for each in writes(await session.run(turns(*calls))))
    assert readme.read_text() == "New.\n"


async def test_a_line_that_was_cut_short_has_not_been_seen(session, readme):
    readme.write_text("x" * 60_000)

    (result,) = writes(await session.run(turns(read(), WRITE)))

    assert not result["success"] and readme.stat().st_size == 60_000


async def test_a_person_needs_no_reading_and_what_they_read_or_write_is_not_the_models(session, readme):
    for name, more in (("write_file", {"content": "Mine.\n"}), ("read_file", {})):
        arguments = {"path": "README.md", **more}
        result = await session.client.call(
            "tool.call", name=name, arguments=arguments, session_id=session.session_id
        )
        assert result["success"]

    await session.run(turns(WRITE))

    assert readme.read_text() == "Mine.\n"


@pytest.mark.slow
async def test_what_was_read_outlasts_the_task_a_restart_and_a_fork(session, readme):
    await session.run(turns(read()))
    await session.restart(())
    fork = await session.client.call("session.fork", session_id=session.session_id, copy_files=True)

    for session_id in (session.session_id, fork["session_id"]):
        session.session_id = session_id
        (result,) = writes(await session.run(turns(WRITE)))
        assert result["success"], result["message"]


async def test_a_sub_agent_and_its_caller_each_read_for_themselves(session, readme):
    delegate = Call("delegate", {"agent": "default", "request": "Rewrite it."})

    events = await session.run([*turns(read(), delegate)[:-1], *turns(WRITE, read(), EDIT), *turns(WRITE)])

    assert [each["success"] for each in writes(events)] == [False, False]
    assert readme.read_text() == ORIGINAL.replace("Shop", "Store")


async def test_a_file_that_is_left_only_as_a_summary_must_be_read_again(session, readme):
    too_long = HttpError(
        400, "prompt is too long: 9000 tokens > 8000 maximum", code="context_length_exceeded"
    )
    readme.write_text("A line of the manual.\n" * 1000)

    events = await session.run([Turn(calls=[read()]), too_long, "I read it.", *turns(WRITE, read(), WRITE)])

    assert payloads(events, "compaction.completed")
    assert [each["success"] for each in writes(events)] == [False, True]


async def test_an_encoding_that_the_model_chose_holds_for_its_next_edit(session, readme):
    readme.write_bytes("# Shop café\n".encode() + b"\xff")
    edit = Call("edit_file", {"path": "README.md", "old": "Shop", "new": "Thé"})

    await session.run(turns(read(encoding="utf-8"), edit))

    assert readme.read_bytes() == "# Thé café\n".encode() + b"\xff"
