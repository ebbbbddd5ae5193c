"""`agentevolver backup`."""

from pathlib import Path
from typing import Annotated

import typer

from agentevolver.terminal import load_config, remark, say, target

app = typer.Typer()


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="Where to put the copy: a new or empty folder.")],
    workspaces: Annotated[
        bool, typer.Option(help="Include the sessions' own workspaces and packages, and what undo saved.")
    ] = True,
    secrets: Annotated[
        bool,
        typer.Option(
            help="Include saved keys, .env, the operator's token and undo's copies of named folders."
        ),
    ] = False,
) -> None:
    """Copy the home while the server runs. The copy is itself a home: to restore it, serve from it."""
    import os
    import shlex
    import tempfile

    from agentevolver.capability import Conflict, InvalidRequest, Unavailable
    from agentevolver.store import back_up

    from ..copying import copy_home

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
    if os.path.ismount(folder):  # The finished copy is renamed into place, which cannot replace one.
        raise InvalidRequest(f"{folder} is a mount point. Choose a new folder inside it.")
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Conflict(f"{folder} exists already. Choose a new or empty folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Built beside it and renamed, so that half a backup never passes for a whole one.
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
            (draft := Path(scratch, "home")).mkdir(mode=0o700)
            back_up(config.home, draft)
            remarks = copy_home(config, draft, workspaces=workspaces, secrets=secrets)
            draft.replace(folder)
    except OSError as error:
        raise Unavailable(f"The backup failed: {error.strerror or error}. Nothing was left behind.") from None
    for each in remarks:
        remark(each)
    remark("Folders that an operator named are not in it, nor are download caches, which fill again.")
    if not workspaces:
        remark("Sessions' files, their packages and what undo saved are not in it; they start empty.")
    if not secrets:
        remark(
            "Saved keys, TLS keys, .env, the operator's token, the terminal's history and undo's copies of "
            "named folders are not in it; --secrets includes them. Schedules' webhook secrets cannot be read "
            "without the saved keys."
        )
    say(f"Backed up to {folder}. To restore: agentevolver serve --home {shlex.quote(str(folder))}")
