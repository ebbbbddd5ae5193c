"""`agentevolver agent`."""

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request

app = typer.Typer(name="agent", help="See who can be given a task.", no_args_is_help=True)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the agents, and each file in the home's agents folder that cannot be used."""
    from .results import AgentList

    result = request(AgentList, "agent.list")
    if as_json:
        print_json(result)
        return
    rows = [[agent.name, agent.source, agent.description] for agent in result.agents]
    print_table(["name", "source", "description"], rows, "There are none.")
    for problem in result.problems:
        remark(f"{problem.path} is left out. {problem.reason}")
    for warning in result.warnings:
        remark(warning)
