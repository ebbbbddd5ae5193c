"""`agentevolver config`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request, say

if TYPE_CHECKING:
    from ..types import ConfigChange

app = typer.Typer(name="config", help="Read and change settings.", no_args_is_help=True)

Key = Annotated[str, typer.Argument(help="Dotted, as in limits.tasks_per_hour.")]


@app.command()
def show(as_json: AsJson = False) -> None:
    """List every setting, with where its value came from."""
    from ..types import Configuration

    result = request(Configuration, "config.show")
    if as_json:
        print_json(result)
        return
    rows = [
        (each.key, each.source + " (restart_required)" * each.restart_required, _text(each.value))
        for each in result.settings
    ]
    print_table(["key", "source", "value"], rows)
    for each in result.settings:
        if each.restart_required:
            remark(f"From the next start, {each.key} is {_text(each.pending_value) or 'not set'}.")
    for table in result.unknown_tables:
        remark(f"Nothing reads the table [{table}] in {result.path}.")
    if result.problem:
        remark(f"These are the last good settings. {result.problem}")


@app.command()
def get(key: Key, as_json: AsJson = False) -> None:
    """Print one setting's value."""
    from agentevolver.config import Setting

    setting = request(Setting, "config.get", key=key)
    if as_json:
        print_json(setting)
    else:
        say(_text(setting.value))


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_(
    key: Key,
    value: Annotated[str, typer.Argument(help='Text, or JSON such as 5, true or ["a", "b"].')],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY VALUE]...", help="Others, for the same write.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a setting to config.toml."""
    from ..types import ConfigChange

    rest = more or []
    if len(rest) % 2:
        raise typer.BadParameter(f"{rest[-1]} has no value. Quote a value that has spaces.")
    also = dict(zip(rest[::2], map(_parsed, rest[1::2]), strict=True))
    _report(request(ConfigChange, "config.set", key=key, value=_parsed(value), also=also), as_json)


@app.command()
def unset(
    key: Key,
    more: Annotated[list[str] | None, typer.Argument(metavar="[KEY]...", help="Others to remove.")] = None,
    as_json: AsJson = False,
) -> None:
    """Remove a setting from config.toml."""
    from ..types import ConfigChange

    _report(request(ConfigChange, "config.set", key=key, value=None, also=dict.fromkeys(more or ())), as_json)


@app.command()
def history(
    version: Annotated[int | None, typer.Argument(min=1, help="Print the file as it was then.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the latest states of config.toml."""
    from ..types import ConfigHistory

    page = {"limit": 100} if version is None else {"limit": 1, "before_version": version + 1}
    result = request(ConfigHistory, "config.history", **page)
    snapshots = result.snapshots
    if version is not None and [each.version for each in snapshots] != [version]:
        raise typer.BadParameter(f"There is no version {version} of the configuration.")
    if as_json:
        print_json(result)
    elif version is not None:
        say(snapshots[0].content.rstrip("\n"))
    else:
        rows = [(each.version, each.created_at, each.author, each.reason) for each in snapshots]
        print_table(["version", "time", "author", "change"], rows)


@app.command()
def rollback(
    version: Annotated[int, typer.Argument(min=1, help="As `config history` lists it.")],
    as_json: AsJson = False,
) -> None:
    """Restore an earlier config.toml. This too can be rolled back."""
    from ..types import ConfigChange

    _report(request(ConfigChange, "config.rollback", version=version), as_json)


def _report(change: "ConfigChange", as_json: bool) -> None:
    if as_json:
        print_json(change)
        return
    say(f"Saved as version {change.version}.")
    if change.restart_required:
        remark(f"Restart the server to apply {', '.join(change.restart_required)}.")
    for key in change.overridden:
        remark(f"A flag or variable overrides {key}, so the file's value is not in force.")


def _text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _parsed(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
