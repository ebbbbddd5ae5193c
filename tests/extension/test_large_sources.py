"""Sources that are costly to read or to compare."""

import ast
import difflib
import subprocess

import pytest
import yaml

from agentevolver.extension import diffs

from .support import DOUBLES, double


@pytest.mark.slow
async def test_a_large_tool_and_a_large_agent_are_not_parsed_in_the_servers_process(served, monkeypatch):
    def watched(parse):
        def watching(source, *others, **options):
            lengths.append(len(source))
            return parse(source, *others, **options)

        return watching

    lengths = [0]
    monkeypatch.setattr(ast, "parse", watched(ast.parse))
    monkeypatch.setattr(yaml, "load_all", watched(yaml.load_all))
    padding = "# A long comment.\n" * 5000
    sources = {
        "tool": ({"tool.py": double() + padding}, DOUBLES),
        "agent": (
            {"agent.yaml": f"description: Multiply a whole number by two.\nprompt: Go.\n{padding}"},
            [],
        ),
    }

    for kind, (files, cases) in sources.items():
        await served.client.call("extension.propose", kind=kind, name="double", files=files, cases=cases)
        (version,) = (await served.client.call("extension.get", kind=kind, name="double"))["versions"]
        assert version["description"] == "Multiply a whole number by two."
    assert max(lengths) < len(padding)


@pytest.mark.slow
async def test_a_file_that_is_too_costly_to_compare_is_replaced_whole_and_git_applies_it(
    served, tmp_path, monkeypatch
):
    monkeypatch.setattr(diffs, "COMPARING_LIMIT_S", 1)
    monkeypatch.setattr(difflib, "unified_diff", None)  # Nothing so large is compared in this process.
    old = "".join(f"{row}\n" for row in range(16_000))
    new = "".join(f"{row}{'x' * (row % 2)}\n" for row in range(16_000)) + "no end"
    digests = []
    for rows in (old, new):
        files = {"tool.py": double(), "rows.csv": rows}
        digests.append(
            (await served.client.call("extension.propose", kind="tool", name="double", files=files))["digest"]
        )

    answer = await served.client.call(
        "extension.diff", kind="tool", name="double", digest=digests[1], against=digests[0]
    )

    assert "@@ -1,16000 +1,16001 @@" in answer["diff"]
    (tmp_path / "rows.csv").write_text(old)
    subprocess.run(["git", "apply"], input=answer["diff"].encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "rows.csv").read_text() == new
