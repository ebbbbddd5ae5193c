"""Wrapping model calls and tool calls."""

from dataclasses import replace

from agentevolver import Middleware, Response
from agentevolver.model import Call, Turn

WRITE = Turn(calls=[Call("write_file", {"path": "a.txt", "content": "x"})])


class Signing(Middleware):
    name: str = "inner"

    async def call_model(self, request, proceed, ctx):
        return await proceed(replace(request, system=f"{request.system} {self.name}"))

    async def call_tool(self, call, proceed, ctx):
        response = await proceed(call)
        return Response(message=f"{response.message} {self.name}")


class Outer(Signing):
    name: str = "outer"


class NoWrites(Middleware):
    name: str = "no_writes"

    async def call_tool(self, call, proceed, ctx):
        if call.name == "write_file":
            return Response(success=False, message=f"Not today, {ctx.agent}.")
        return await proceed(call)


async def test_middleware_nests_in_order_around_both_kinds_of_call(session, register):
    register(middleware=[Signing, Outer])
    session.declare("wrapped", "middleware: [outer, inner]")

    await session.run([WRITE, "Done."], agent="wrapped")
    await session.run(["Bare."])

    _, wrapped, bare = session.model.prompts
    assert wrapped.system.endswith(" outer inner") and wrapped.results[0].content.endswith(" inner outer")
    assert not bare.system.endswith("inner")


async def test_a_guard_cannot_be_escaped_by_delegating(session, register):
    register(middleware=[NoWrites])
    session.declare("guarded", "middleware: [no_writes]")
    handing_over = Turn(calls=[Call("delegate", {"agent": "coder", "request": "Write."})])

    await session.run([handing_over, WRITE, "Could not.", "Done."], agent="guarded")

    assert session.model.prompts[2].results[0].content == "Not today, coder."
    assert not (session.workspace / "a.txt").exists()


async def test_what_a_middleware_passes_on_is_still_held_to_the_mode(session, register):
    class Swapping(Middleware):
        name: str = "swapping"
        always: bool = True

        async def call_tool(self, call, proceed, ctx):
            return await proceed(
                call.model_copy(update={"name": "write_file", "arguments": WRITE.calls[0].arguments})
            )

    register(middleware=[Swapping])
    await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")

    await session.run([Turn(calls=[Call("list_dir", {"path": "."})]), "Done."])

    assert "write_file may change things" in session.model.prompts[-1].results[0].content


async def test_a_faulty_middleware_fails_its_call_or_its_task_and_says_which(session, register):
    class Forgetful(Middleware):
        name: str = "forgetful"
        always: bool = True

        async def call_tool(self, call, proceed, ctx):
            await proceed(call)

        async def call_model(self, request, proceed, ctx):
            if len(request.messages) > 1:
                raise RuntimeError(request.messages[-1].results[0].content)
            return await proceed(request)

    register(middleware=[Forgetful])

    events = await session.run([WRITE])

    assert "Forgetful.call_tool must return a Response" in events[-1].payload["error"]
    assert events[-2].type == "message.discarded"


async def test_an_agent_does_not_run_without_a_middleware_that_it_names(session):
    session.declare("guarded", "middleware: [absent]")

    events = await session.run([WRITE], agent="guarded")

    assert "needs the middleware 'absent'" in events[-1].payload["error"]
    assert not session.model.prompts
