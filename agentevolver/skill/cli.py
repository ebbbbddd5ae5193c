"""`agentevolver skill`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    asynchronous,
    connect,
    pages,
    print_json,
    print_table,
    remark,
    request,
    say,
)

if TYPE_CHECKING:
    from .types import Problem

app = typer.Typer(name="skill", help="Install, list and remove skills.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The skill's name.")]


@app.command("list")
@asynchronous
async def list_(
    session: Annotated[
        str | None, typer.Option(help="Include this session's skills, instead of the current folder's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the skills, and say why any folder cannot be used."""
    from agentevolver.session import choose_folder

    from .results import SkillPage

    async with connect() as client:
        place = {"session_id": session} if session else {"workspace": choose_folder(None, quiet=True)}
        found = [page async for page in pages(client, SkillPage, "skill.list", **place)]
    skills, problems = [skill for page in found for skill in page.skills], found[0].problems
    if as_json:
        print_json({"skills": skills, "problems": problems})
        return
    rows = [[skill.name, skill.source, skill.description] for skill in skills]
    print_table(["name", "source", "description"], rows)
    for skill in skills:
        for warning in skill.warnings:
            remark(f"warning: {skill.name}: {warning}")
    _remark_on(problems)


@app.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Print a skill's instructions."""
    from agentevolver.session import choose_folder

    from .results import SkillDetail

    skill = request(SkillDetail, "skill.get", name=name, workspace=choose_folder(None, quiet=True))
    if as_json:
        print_json(skill)
    else:
        say(skill.body)


@app.command()
def install(
    source: Annotated[str, typer.Argument(help="A folder or a git URL, with one skill or many.")],
    names: Annotated[list[str] | None, typer.Argument(help="The skills to take. Default: all.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite skills of the same names.")] = False,
    as_json: AsJson = False,
) -> None:
    """Copy skills into the home."""
    from .results import InstalledSkills

    if "://" not in source and not source.startswith("git@"):
        source = str(Path(source).expanduser().resolve())
    result = request(InstalledSkills, "skill.install", source=source, names=names or [], replace=replace)
    if as_json:
        print_json(result)
    else:
        say(f"Installed: {', '.join(result.installed) or 'nothing'}.")
        for notice in result.notices:
            remark(notice)
        _remark_on(result.problems)


@app.command()
def remove(name: Name) -> None:
    """Delete an installed skill."""
    from agentevolver.protocol import Result

    request(Result, "skill.remove", name=name)
    say(f"Removed {name}.")


def _remark_on(problems: list["Problem"]) -> None:
    for problem in problems:
        remark(f"passed over {problem.path}: {problem.reason}")
