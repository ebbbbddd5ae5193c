"""`agentevolver skill`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentevolver.terminal import (
    AsJson,
    Model,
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
    from .results import TunedSkill
    from .types import Problem

app = typer.Typer(name="skill", help="Find, install, tune and remove skills.", no_args_is_help=True)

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
def search(
    words: Annotated[list[str] | None, typer.Argument(help="What the skill should do.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search the listed sources for skills to install."""
    from .results import FoundSkills

    found = request(FoundSkills, "skill.search", query=" ".join(words or []))
    if as_json:
        print_json(found)
        return
    rows = [[skill.name, skill.source, skill.description] for skill in found.skills]
    print_table(["name", "source", "description"], rows, "Nothing matches.")
    _remark_on(found.problems)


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


@app.command()
def tune(
    name: Name,
    should: Annotated[
        list[str] | None, typer.Option(help="A request that should load it. Repeat it.")
    ] = None,
    should_not: Annotated[list[str] | None, typer.Option(help="A request that should not.")] = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Improve a skill's description, so that it is loaded when it should be."""
    from agentevolver.session import choose_folder

    from .results import TunedSkill

    if not as_json:
        remark("Trying descriptions. This asks the model some dozens of times.")
    requests = {"should_load": should or [], "should_not_load": should_not or []}
    place = choose_folder(None, quiet=True)
    tuned = request(TunedSkill, "skill.tune", name=name, model=model, workspace=place, **requests)
    if as_json:
        print_json(tuned)
    else:
        _show_tuned(tuned)
    if tuned.proposed and tuned.proposed.verdict != "passed":
        raise typer.Exit(1)


@app.command()
def describe(name: Name, description: Annotated[str, typer.Argument(help="The new description.")]) -> None:
    """Give an installed skill another description."""
    from agentevolver.protocol import Result

    request(Result, "skill.describe", name=name, description=description)
    say(f"Saved the description of {name}.")


def _show_tuned(tuned: "TunedSkill") -> None:
    rows = [
        [
            "load" if each.should_load else "not load",
            *("right" if right else "wrong" for right in (each.right_before, each.right_after)),
            each.request + " (model-labelled)" * each.by_model,
        ]
        for each in tuned.requests
        if each.held_out
    ]
    print_table(["should", "before", "after", "held-out request"], rows)
    say(f"\nBefore: {tuned.before}")
    if tuned.after != tuned.before:
        say(f"After:  {tuned.after}")
    say(f"{tuned.summary} It took {tuned.usage.input_tokens + tuned.usage.output_tokens:,} tokens.")
    if version := tuned.proposed:
        say(f"Proposed as version {version.version}: {'live' if version.live else version.verdict}.")
        remark(f"Review it: agentevolver ext show skill/{tuned.name} {version.version}")
    elif tuned.improved and tuned.source == "home":
        command = shlex.join(["agentevolver", "skill", "describe", tuned.name, tuned.after])
        remark(f"An installed skill has no versions. To save this: {command}")
    elif tuned.improved:
        remark(f"A {tuned.source} skill has no versions. Put this description in its SKILL.md, or a copy's.")


def _remark_on(problems: list["Problem"]) -> None:
    for problem in problems:
        remark(f"passed over {problem.path}: {problem.reason}")
