"""Finding and opening files in a project as people really keep one."""

import json
import subprocess
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.workspace import Workspace, glob


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


async def files_found(session, **arguments):
    result = await session.call("grep", pattern="needle", **arguments)
    return sorted({line.partition(":")[0] for line in result["data"]["matches"]})


async def test_the_projects_ignore_rules_hold_unless_the_path_or_pattern_names_it(session, workspace):
    rules = {
        ".gitignore": "\ufeffdist/\r\n*.min.js\r\n",
        "out/.gitignore": "*",
        "src/.gitignore": "!ours.min.js",
    }
    paths = ("dist/deep/a.min.js", "out/b.js", "src/c.js", "src/ours.min.js", "src/theirs.min.js")
    write(workspace, rules | dict.fromkeys(paths, "needle") | {"dist/big.js": "needle\n" * 150 + "rare"})

    assert (
        await files_found(session)
        == await files_found(session, path="src")
        == ["src/c.js", "src/ours.min.js"]
    )
    assert await files_found(session, path="dist") == ["dist/big.js", "dist/deep/a.min.js"]
    assert await files_found(session, glob="dist/**/*.min.js") == ["dist/deep/a.min.js"]
    assert await files_found(session, path="out") == ["out/b.js"]
    assert await files_found(session, path="src/theirs.min.js") == ["src/theirs.min.js"]
    assert "ignores was not searched" in await session.ok("grep", pattern="rare")
    assert await session.ok("glob", pattern="*.js") == "src/c.js\nsrc/ours.min.js"
    assert (
        await session.ok("glob", pattern="bi*.js")
        == "dist/big.js\n[Only paths that the project ignores match.]"
    )


async def test_in_a_subfolder_the_rules_from_above_hold_unless_they_ignore_all_of_it(
    session, workspace, tmp_path
):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    write(tmp_path, {".gitignore": "/workspace/dist", ".git/info/exclude": "*.log"})
    write(workspace, dict.fromkeys(("dist/a", "b.log", "c"), "needle"))

    assert await files_found(session) == ["c"]
    write(tmp_path, {".gitignore": "*"})
    assert await files_found(session) == ["b.log", "c", "dist/a"]


TREE = [
    f"{a}{b}{c}" for a in ("", "a/", "b/") for b in ("", "a/", "ab/") for c in ("x.o", "#x", "[x] ", "ba")
]
SEGMENTS = st.sampled_from(
    ["a", "b", "*", "**", "a*", "?.o", "*.o", "[^a]", "[ab]*", r"\#x", "#x", r"\[x]\ ", "ba  "]
)
RULES = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/"]),
).map("".join)


@pytest.mark.slow
def test_what_is_passed_over_is_what_git_ignores(workspace, tmp_path):
    subprocess.run(["git", "init", "-q", workspace], check=True)
    write(workspace, dict.fromkeys(TREE, ""))

    @settings(max_examples=120, deadline=None, derandomize=True)
    @given(top=st.lists(RULES, max_size=4), inner=st.lists(RULES, max_size=2))
    def check(top, inner):
        write(workspace, {".gitignore": "\n".join([*top, "!/.gitignore"]), "a/.gitignore": "\n".join(inner)})
        ask = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
        expected = subprocess.check_output(ask, cwd=workspace, text=True).split("\0")[:-1]

        found = glob(Workspace(workspace, tmp_path / "home"), "*", 1000).items

        assert [path for path in found if not path.endswith("/")] == sorted(expected)

    check()


@pytest.mark.slow
async def test_a_name_that_looks_like_a_pattern_finds_itself(session, workspace):
    names = [
        "report{final}.md",
        "plan{a,b}.md",
        "app/[slug]/[...id].tsx",
        "{{name}}/x.py",
        "what?.txt",
        "back\\slash",
    ]
    write(workspace, dict.fromkeys(names, "needle"))

    for name in names:
        assert await session.ok("glob", pattern=name) == name
        assert await files_found(session, glob=name) == await files_found(session, path=name) == [name]
        assert await session.ok("read_file", path=name) == "needle"
    for pattern in ("app/[slug]/*.{ts,tsx}", "[...id].*", r"app/\[slug\]/*", "[a-c]pp/[slug]/*"):
        assert await session.ok("glob", pattern=pattern) == names[2]


async def test_a_name_is_the_same_in_either_unicode_form(session, workspace):
    typed = "résumés/한글 café.md"
    saved = "résumés/" + unicodedata.normalize("NFD", "한글 café.md")
    write(workspace, {saved: "needle"})

    for path in (typed, unicodedata.normalize("NFD", typed), f"/workspace/{typed}"):
        assert await session.ok("read_file", path=path) == "needle"
    assert await session.ok("glob", pattern="*café*") == saved
    assert await files_found(session, path=typed) == [saved]
    await session.ok("edit_file", path=typed, old="needle", new="pin")
    await session.ok("write_file", path=typed, content="thread")
    assert [path.read_text() for path in (workspace / "résumés").iterdir()] == ["thread"]


async def test_a_look_alike_name_is_offered_in_a_form_that_can_be_copied(session, workspace):
    meant = {
        "Screenshot 9.41 PM.txt": "Screenshot 9.41\u202fPM.txt",
        "Q1's plan - v2/a.md": "Q1’s plan – v2/a.md",
        "cop.c": "сор.c",
        "id.txt": "i\u200bd.txt",
        "readme.MD": "README.md",
        "settings.yml": "settings.yaml",
    }
    write(workspace, dict.fromkeys(meant.values(), "needle"))

    for typed, real in meant.items():
        for tool, more in (
            ("read_file", {}),
            ("edit_file", {"old": "n", "new": ""}),
            ("grep", {"pattern": "."}),
        ):
            message = await session.refusal(tool, path=typed, **more)
            assert f"Did you mean {real}" in message and json.dumps(real).strip('"') in message
    assert "Did you mean Q1’s" in await session.refusal("list_dir", path="Q1's plan - v2")
    assert await session.refusal("read_file", path="other") == "other does not exist in the workspace."


async def test_a_word_is_found_where_its_accents_were_saved_apart(session, workspace):
    line = unicodedata.normalize("NFD", "Köln,12")
    write(workspace, {"a.csv": line})

    assert await session.ok("grep", pattern="Köln") == f"a.csv:1:{line}"
