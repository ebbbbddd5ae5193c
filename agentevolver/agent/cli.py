"""`agentevolver agent`."""

import typer

from agentevolver.terminal import AsJson, print_json, print_table, remark, request

app = typer.Typer(name="agent", help="See who can be given a task.", no_args_is_help=True)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the agents, and each file in the home's agents folder that cannot be used."""
    result = request("agent.list")
    if as_json:
        print_json(result)
        return
    columns = ["name", "source", "description"]
    print_table(
        columns, [[agent[column] for column in columns] for agent in result["agents"]], "There are none."
    )
    for problem in result["problems"]:
        remark(f"{problem['path']} is left out. {problem['reason']}")
    for warning in result["warnings"]:
        remark(warning)
