"""The names under which models call components. A tool and an environment's action can come to share one."""

from agentevolver.store import Transaction

from .types import Contract, Json, Key


def tool_names(key: Key, interface: Json) -> list[str]:
    """Return the tools that a version with this interface adds."""
    if key.kind == "environment":
        return [f"{key.name}_{action}" for action in interface]
    return [key.name] if key.kind == "tool" else []


def clash(tx: Transaction, key: Key, contract: Contract) -> str | None:
    """Say which of a version's names another component has, if any.

    Every version on a stack keeps its names, since a rollback brings it back and is never refused.
    """
    ours = set(tool_names(key, contract.interface))
    rivals = sorted({rival.id for name in ours for rival in _possible_holders(name)} - {key.id})
    if not rivals:
        return None
    for row in tx.all(
        "SELECT component, contract FROM stack JOIN verifications ON verifications.id = verification "
        f"WHERE popped IS NULL AND component IN ({', '.join('?' * len(rivals))})",
        rivals,
    ):
        rival = Key.parse(row["component"])
        if shared := ours & set(tool_names(rival, Contract.model_validate_json(row["contract"]).interface)):
            return f"would be called as {min(shared)}, and the {rival} has that name"
    return None


def _possible_holders(name: str) -> list[Key]:
    environments = [Key("environment", name[:cut]) for cut, letter in enumerate(name) if letter == "_"]
    return [Key("tool", name), *environments]
