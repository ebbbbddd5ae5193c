"""Packages as an installer leaves them."""

import tomllib


def lay_out(site, project, files):
    """Install the package that a `pyproject.toml` describes."""
    project = tomllib.loads(project)["project"]
    record = f"{project['name'].replace('-', '_')}-1.0.dist-info"
    groups = [
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in project["entry-points"].items()
    ]
    metadata = f"Name: {project['name']}\nVersion: 1.0\nSummary: {project.get('description', '')}\n"
    own = {f"{record}/METADATA": metadata, f"{record}/entry_points.txt": "".join(groups)}
    for path, text in (files | own).items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)
    return site / record


def lay_out_source(site, name, source, *, package=None, cli=None):
    module = f"agentevolver_{package or name}"
    project = (
        f'[project]\nname = "{module}"\nentry-points."agentevolver.plugins".{name} = "{module}:plugin"\n'
    )
    if cli:
        project += f'entry-points."agentevolver.cli".{name} = "{module}:{cli}"\n'
    return lay_out(site, project, {f"{module}.py": f"from agentevolver import *\n{source}"})
