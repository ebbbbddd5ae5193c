import json

from agentevolver.component.types import EvolutionSettings
from agentevolver.kinds.default.tool.cases import parse_case
from agentevolver.kinds.source import read_block
from agentevolver.workspace import Workspace
from tests.support.docs import ROOT, code_blocks

PAGE = "docs/evolution.md"


async def test_the_example_ships_a_tool(served):
    example = {}
    exec(code_blocks("docs/evolution.md")[0], example)

    assert await example["ship"](served.client) is True


def test_the_cases_grants_and_settings_shown_are_the_real_ones(tmp_path):
    workspace = Workspace(tmp_path, tmp_path / "home")
    workspace.write("uploads/march.xlsx", b"\xff\0")

    cases = [parse_case(json.loads(line), workspace) for line in code_blocks(PAGE, "jsonc")[0].splitlines()]
    grants = read_block(code_blocks(PAGE, "toml")[0]).grants

    assert cases[4]["files"] == {"in.xlsx": {"base64": "/wA="}}
    assert (grants.in_words()[0], grants.secrets, grants.packages) == (
        "Can send changes to api.example.com and 127.0.0.1:8080, using DESK_TOKEN",
        ("DESK_TOKEN",),
        ("pandas>=2", "openpyxl"),
    )
    assert all(f"| `{key}` |" in (ROOT / PAGE).read_text() for key in EvolutionSettings.model_fields)
