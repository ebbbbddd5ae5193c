"""Commands that choose the session, and who answers in it with what."""

from datetime import datetime

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.connector import McpServers
from agentevolver.model import ProviderList
from agentevolver.runtime import CapabilityPage
from agentevolver.session import SessionInfo, SessionMatches, SessionPage, find_session, open_session
from agentevolver.skill import SkillDetail, SkillPage
from agentevolver.terminal import Prose, ask, pages, plain, plural

from ..conversation import Conversation
from .registry import Choices, command, show_rows

MODES = {
    "plan": "Change nothing until a plan is accepted",
    "ask": "Ask before each change",
    "auto": "Ask only for what leaves the sandbox",
}
LISTED_SESSIONS = 20


async def _session_names(chat: Conversation) -> dict[str, str]:
    latest = await ask(chat.client, SessionPage, "session.list")
    return {each.session_id: each.name for each in latest.sessions}


async def _model_names(chat: Conversation) -> dict[str, str]:
    providers = (await ask(chat.client, ProviderList, "model.providers")).providers
    return {
        f"{each.name}:{each.default_model or ''}": each.description for each in providers if each.configured
    }


def _capabilities(kind: str) -> Choices:
    async def names(chat: Conversation) -> dict[str, str]:
        found = pages(chat.client, CapabilityPage, "capability.list", kind=kind, session_id=chat.session_id)
        return {each.name: each.description async for page in found for each in page.capabilities}

    return names


async def _mode_names(chat: Conversation) -> dict[str, str]:
    return MODES


@command()
async def _new(chat: Conversation, _: str) -> None:
    """Start another session, in the same mode."""
    await chat.enter(await open_session(chat.client, chat.folder, mode=chat.mode))


@command("[WORDS]")
async def _sessions(chat: Conversation, words: str) -> None:
    """List the latest sessions, or search them."""
    if words:
        hits = await ask(chat.client, SessionMatches, "session.search", query=words, limit=LISTED_SESSIONS)
        found = [(each.session, each.excerpt) for each in hits.matches]
    else:
        latest = (await ask(chat.client, SessionPage, "session.list", limit=LISTED_SESSIONS)).sessions
        found = [(each, each.name) for each in latest]
    rows = ((each.session_id, _local_time(each.updated_at), each.status, text) for each, text in found)
    show_rows(chat, rows, "No session matches.")


def _local_time(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%d %b %H:%M")


@command("NAME")
async def _rename(chat: Conversation, name: str) -> None:
    """Give this session a name."""
    await chat.client.call("session.rename", session_id=chat.session_id, name=name)


@command("ID", _session_names)
async def _resume(chat: Conversation, given: str) -> None:
    """Go on in another session."""
    await chat.enter(await find_session(chat.client, given))


@command("[PROVIDER:MODEL]", _model_names)
async def _model(chat: Conversation, model: str) -> None:
    """Show or change the model."""
    if model:
        known = await ask(chat.client, ProviderList, "model.providers")
        providers = {each.name: each for each in known.providers}
        provider, _, name = model.partition(":")
        if provider not in providers or not name:
            raise InvalidRequest(f"Write provider:model. The providers are {', '.join(providers)}.")
        if not providers[provider].configured:
            raise InvalidRequest(f"{provider} is not set up. Run: agentevolver onboard --provider {provider}")
        chat.model = model
    chat.canvas.print(plain(f"The next task uses {chat.next_model}."))


@command("[NAME]", _capabilities("agent"))
async def _agent(chat: Conversation, name: str) -> None:
    """List the agents, or talk to another."""
    agents = await _capabilities("agent")(chat)
    if not name:
        return show_rows(chat, agents.items(), "There are no agents.")
    if name not in agents:
        raise NotFound(f"There is no agent named {name}. Choose from: {', '.join(agents)}.")
    chat.agent = name
    return chat.canvas.print(plain(f"The next task goes to {name}."))


@command("[plan|ask|auto]", _mode_names)
async def _mode(chat: Conversation, mode: str) -> None:
    """Show or change how much the agent must ask."""
    if not mode:
        return show_rows(
            chat, ((name + " (now)" * (name == chat.mode), note) for name, note in MODES.items()), ""
        )
    if mode not in MODES:
        raise InvalidRequest(f"The modes are {', '.join(MODES)}.")
    await chat.client.call("session.mode.set", session_id=chat.session_id, mode=mode)
    return None


@command("[WHAT TO KEEP]")
async def _compact(chat: Conversation, keep: str) -> None:
    """Replace what the model reads with a summary."""
    await chat.submit("session.compact", keep=keep, model=chat.model)


@command()
async def _cost(chat: Conversation, _: str) -> None:
    """Show the tokens and cost of this session."""
    usage = (await ask(chat.client, SessionInfo, "session.get", session_id=chat.session_id)).usage
    rows = [
        ("Tokens in", f"{usage.input_tokens:,}, of which {usage.cache_read_tokens:,} from the cache"),
        ("Tokens out", f"{usage.output_tokens:,}"),
        ("Cost", "unknown: no price is set" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"),
    ]
    show_rows(chat, rows if usage.input_tokens + usage.output_tokens else [], "Nothing has been spent yet.")


@command("[NAME]", _capabilities("skill"))
async def _skills(chat: Conversation, name: str) -> None:
    """List the skills, or read one."""
    if name:
        skill = await ask(chat.client, SkillDetail, "skill.get", name=name, session_id=chat.session_id)
        return chat.canvas.print(Prose(skill.body))
    skills = pages(chat.client, SkillPage, "skill.list", session_id=chat.session_id)
    rows = [(each.name, each.source, each.description) async for page in skills for each in page.skills]
    return show_rows(chat, rows, "There are no skills.")


@command("[SERVER]")
async def _mcp(chat: Conversation, name: str) -> None:
    """List the MCP servers, or reconnect one."""
    if name:
        await chat.client.call("mcp.reconnect", name=name)
    found = await ask(chat.client, McpServers, "mcp.list", wait=bool(name))
    rows = ((each.name, each.state, each.error or plural(len(each.tools), "tool")) for each in found.servers)
    show_rows(chat, rows, f"No MCP server is listed in {found.path}.")
    if found.problem:
        chat.canvas.print(plain(found.problem, "yellow"))
