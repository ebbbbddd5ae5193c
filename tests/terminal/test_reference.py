"""Help, completion and the generated page."""

import re

from agentevolver.cli.reference import render_reference
from tests.support.docs import ROOT
from tests.support.gateway import run_cli


def test_the_page_of_commands_is_current():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")

    assert page == render_reference(), "Run: python -m agentevolver.cli.reference > docs/cli.md"


async def test_help_imports_no_sdk_and_touches_no_home(tmp_path):
    status, output, timings = await run_cli(tmp_path / "home", "--help", PYTHONPROFILEIMPORTTIME="1")

    imported = set(re.findall(r"\| +(\w+)$", timings, re.M))
    assert status == 0 and "onboard" in output and "typer" in imported
    assert not imported & {"anthropic", "openai", "mcp", "prompt_toolkit", "pydantic"}
    assert not (tmp_path / "home").exists()


async def test_a_shell_can_complete_commands(tmp_path):
    asking = {"_AGENTEVOLVER_COMPLETE": "complete_bash", "COMP_WORDS": "agentevolver onb", "COMP_CWORD": "1"}

    assert await run_cli(tmp_path / "home", **asking) == (0, "onboard\n", "")
