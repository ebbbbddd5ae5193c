"""Running every check. Each tries the real thing, and none needs another to pass."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from agentevolver.capability import AgentEvolverError
from agentevolver.config import Config, ConfigError, hide_passwords
from agentevolver.terminal import load_config, target

from .checks.machine import check_dashboard, check_disk, check_port, check_sandbox
from .checks.services import check_channels, check_mcp, check_mcp_offline, check_model, check_model_offline
from .checks.settings import check_settings
from .checks.storage import check_cluster, check_store
from .types import Finding, Findings


async def diagnose(*, offline: bool) -> Findings:
    async for finding in _run_checks(offline):
        yield replace(finding, detail=hide_passwords(finding.detail))


async def _run_checks(offline: bool) -> Findings:
    if target.url:
        yield Finding(
            "settings", "warn", "Only this machine is checked, not --url.", "Run doctor on the server."
        )
    try:
        config = load_config()
    except ConfigError as error:
        yield Finding(
            "settings", "fail", error.message, "Correct that, and run doctor again for the other checks."
        )
        return
    checks: dict[str, Callable[[Config], Findings]] = {
        "settings": check_settings,
        "sandbox": check_sandbox,
        "database": check_store,
        "cluster": check_cluster,
        "disk": check_disk,
        "port": check_port,
        "dashboard": check_dashboard,
        "model": check_model_offline if offline else check_model,
        "mcp": check_mcp_offline if offline else check_mcp,
        "channels": partial(check_channels, offline=offline),
    }
    for name, check in checks.items():
        try:
            async for finding in check(config):
                yield replace(finding, detail=config.redactor.redact(finding.detail))
        except ConfigError:
            yield Finding(name, "skip", "Its settings cannot be read.")
        except (AgentEvolverError, OSError) as error:
            fix = f"See that you can write to {config.home}, and that its disk has room."
            yield Finding(name, "fail", config.redactor.redact(str(error)), fix)
