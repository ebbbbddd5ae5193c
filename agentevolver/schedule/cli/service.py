"""`agentevolver service`: a systemd user unit that keeps the gateway running."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from agentevolver.terminal import say, target

app = typer.Typer(name="service", help="Keep the gateway running, with systemd.", no_args_is_help=True)

_UNIT = """\
# Written by `agentevolver service install`.
[Unit]
Description=AgentEvolver
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Environment={path}
Restart=on-failure
RestartSec=5
# The gateway alone is told to stop, so that it can let its tasks finish.
KillMode=mixed

[Install]
WantedBy=default.target
"""


@app.command()
def install(
    name: Annotated[str, typer.Option(help="The unit's name. Give each home its own.")] = "agentevolver",
    force: Annotated[bool, typer.Option("--force", help="Replace a different unit of that name.")] = False,
) -> None:
    """Write a systemd user unit that serves this home, and say how to start it."""
    from agentevolver.capability import Conflict, InvalidRequest, Unavailable
    from agentevolver.config import find_home

    if target.url:
        raise InvalidRequest("A service is installed on the gateway's own machine. Leave out --url.")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise InvalidRequest("Name the unit with letters, digits and . _ -")
    home = find_home(target.home).absolute()
    env_file = ["--env-file", str(target.env_file.absolute())] if target.env_file else []
    arguments = ["-P", "-m", "agentevolver.cli", "--home", str(home), *env_file, "serve"]
    command = [_quoted(sys.executable), *(_quoted(each).replace("$", "$$") for each in arguments)]
    path = _quoted(f"PATH={os.environ.get('PATH', os.defpath)}")
    text = _UNIT.format(command=" ".join(command), path=path)
    unit = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / f"systemd/user/{name}.service"
    try:
        if not force and unit.exists() and unit.read_text(errors="replace") != text:
            raise Conflict(f"{unit} says something else. Choose another --name, or replace it with --force.")
        unit.parent.mkdir(parents=True, exist_ok=True)
        unit.write_text(text)
    except OSError as error:
        raise Unavailable(f"{unit} cannot be written: {error.strerror}.") from None
    say(f"Wrote {unit}. To start it now and at every boot, run:\n")
    say(f"  systemctl --user daemon-reload\n  systemctl --user enable --now {name}")
    say("  loginctl enable-linger\n")
    say("It does not see this shell's variables, so save your keys with `agentevolver secret set`.")


def _quoted(word: str) -> str:
    """Quote as systemd reads it, where `%` begins a specifier."""
    escaped = re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word).replace("%", "%%")
    return word if re.fullmatch(r"[\w/.:=+-]+", word) else f'"{escaped}"'
