"""The names under which models call components. A tool and an environment's action can come to share one."""

from agentevolver.store import Transaction

from .tables.stacks import stacked_contracts
from .types import Contract, Json, Key


def tool_names(key: Key, interface: Json) -> list[str]:
    """Return the tools that a version with this interface adds."""
    if key.kind == "environment":
        return [f"{key.name}_{action}" for action in interface]
    return [key.name] if key.kind == "tool" else []


def name_conflict(tx: Transaction, key: Key, contract: Contract) -> str | None:
    """Say which of a version's names another component has, if any.

    Every version on a stack keeps its names, since a rollback brings it back and is never refused.
    """
    ours = set(tool_names(key, contract.interface))
    others = sorted({other.id for name in ours for other in possible_holders(name)} - {key.id})
    if not others:
        return None
    for other, theirs in stacked_contracts(tx, others):
        if shared := ours & set(tool_names(other, theirs.interface)):
            return f"would be called as {min(shared)}, and the {other} has that name"
    return None


def possible_holders(name: str) -> list[Key]:
    environments = [Key("environment", name[:cut]) for cut, letter in enumerate(name) if letter == "_"]
    return [Key("tool", name), *environments]
