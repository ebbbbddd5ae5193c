"""`agentevolver backup`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from agentevolver.terminal import load_config, remark, say, target

app = typer.Typer()

_PASSING = ("data", "sandbox", "runtime.lock", "gateway.json", "gateway.log", "gateway.log.1")
"""What belongs to one run, or can be made again. The database in `data` is copied through SQLite."""
_SECRETS = ("secrets.json", ".env", "token", "mcp-logins")


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="Where to put the copy: a new or empty folder.")],
    workspaces: Annotated[
        bool, typer.Option(help="Include the sessions' own workspaces, and what undo saved.")
    ] = True,
    secrets: Annotated[bool, typer.Option(help="Include saved keys, .env and the operator's token.")] = False,
) -> None:
    """Copy the home while the server runs. The copy is itself a home: to restore it, serve from it."""
    import tempfile

    from agentevolver.capability import Conflict, InvalidRequest, Unavailable
    from agentevolver.store import back_up
    from agentevolver.undo import SAVED, back_up_saved_files

    if target.url:
        raise InvalidRequest(
            "A backup reads the home's files. Run it on the server's machine, without --url."
        )
    config, folder = load_config(), folder.expanduser().resolve()
    if config.settings.database_url:
        raise InvalidRequest(
            "This home's database is PostgreSQL. Back it up with pg_dump, and copy the home."
        )
    if folder.is_relative_to(config.home):
        raise InvalidRequest(f"{folder} is inside the home. Choose a folder elsewhere.")
    left_out = {*_PASSING, SAVED, *(() if secrets else _SECRETS), *(() if workspaces else ("workspaces",))}
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Conflict(f"{folder} exists already. Choose a new or empty folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Built beside it and renamed, so that half a backup never passes for a whole one.
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            (draft := Path(scratch, "home")).mkdir(mode=0o700)
            back_up(config.home, draft)
            skipped = _copy_files(config.home, draft, left_out)
            skipped += back_up_saved_files(config.home, draft) if workspaces else []
            draft.replace(folder)
    except OSError as error:
        raise Unavailable(f"The backup failed: {error.strerror or error}. Nothing was left behind.") from None
    for path in skipped:
        remark(f"Could not read, and left out: {path}")
    if not secrets:
        remark("Saved keys, .env and the operator's token are not in it; --secrets includes them.")
    say(f"Backed up to {folder}. To restore: agentevolver serve --home {folder}")


def _copy_files(home: Path, draft: Path, left_out: set[str]) -> list[Path]:
    """Copy files that tasks may be changing, and return those that could not be read."""
    from agentevolver.workspace import Workspace, copy_entries

    skipped: list[Path] = []
    for item in home.iterdir():
        if item.name in left_out:
            continue
        if item.is_dir():
            # Through a `Workspace`, since an agent could swap a folder for a link to somewhere else.
            source = Workspace(item, home)
            skipped += [item / path for path in copy_entries(source, [*source.tree()], draft / item.name)]
        elif item.is_file():
            shutil.copy2(item, draft)
    return skipped
