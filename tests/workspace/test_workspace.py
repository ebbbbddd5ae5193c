import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.capability import AgentEvolverError, Conflict, Forbidden, InvalidRequest, NotFound, TooLarge
from agentevolver.workspace import TextFile, Workspace, encoding_of, glob


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/src/a.py").write_text("inside")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.py").write_text("planted")
    (tmp_path / "shop/out").symlink_to(tmp_path / "outside")
    (tmp_path / "shop/dangling").symlink_to(tmp_path / "outside/new")
    return Workspace(tmp_path / "shop", tmp_path / "home")


@pytest.mark.parametrize(
    "path",
    [
        "../outside/a.py",
        "src/../../outside/a.py",
        "out/a.py",
        "out/new/b",
        "dangling",
        "~/a.py",
        "{}/outside/a.py",
        "{}/a.py",
    ],
)
def test_no_path_leads_out(workspace, tmp_path, path):
    path = path.format(tmp_path)

    for attempt in (workspace.open, workspace.entries, lambda path: workspace.write(path, b"x")):
        with pytest.raises(Forbidden, match="outside the workspace"):
            attempt(path)

    assert [(each.name, each.read_text()) for each in (tmp_path / "outside").iterdir()] == [
        ("a.py", "planted")
    ]


def test_the_check_is_on_what_is_opened_not_on_the_path_that_was_resolved(workspace):
    class Overtaken(Workspace):
        def resolve(self, path):
            resolved = super().resolve(path)
            os.rename(self.root / "src", self.root / "moved")
            os.rename(self.root / "out", self.root / "src")
            return resolved

    with pytest.raises(AgentEvolverError):
        Overtaken(workspace.root, workspace.home).open("src/a.py")


@pytest.mark.parametrize(
    ("invented", "meant"),
    [
        ("/workspace/new/a.py", "new/a.py"),
        ("/home/user/project/src/b.py", "src/b.py"),
        ("/mnt/data/report.csv", "report.csv"),
        ("/Users/analyst/code/shop/src/b.py", "src/b.py"),
        ("/somewhere/else/src/a.py", "src/a.py"),
    ],
)
def test_an_invented_absolute_path_is_mapped_back_in(workspace, invented, meant):
    assert workspace.relative(invented) == meant


@pytest.mark.parametrize("path", ["/workspace/../a.py", "/workspace/out/a.py", "/somewhere/unknown.py"])
def test_an_invented_path_is_no_way_out_and_is_not_guessed_at(workspace, path):
    with pytest.raises(Forbidden):
        workspace.resolve(path)


def test_a_home_inside_the_workspace_is_neither_listed_nor_opened_even_by_a_hard_link(workspace):
    home = workspace.root / "state"
    (home / "data").mkdir(parents=True)
    (home / "data/state.db").write_text("planted")
    os.link(home / "data/state.db", workspace.root / "hard")
    (workspace.root / "soft").symlink_to("state/data")
    workspace = Workspace(workspace.root, home)

    assert not [entry for entry in workspace.tree() if "state" in entry.path]
    for path in ("state/data/state.db", "soft/state.db", "hard"):
        with pytest.raises(Forbidden, match="own home"):
            workspace.open(path)


@pytest.mark.parametrize(
    "path", [".git", ".git/hooks/pre-commit", ".git/config", "sub/.GIT/modules/m/config"]
)
def test_what_git_would_run_cannot_be_written(workspace, path):
    with pytest.raises(Forbidden, match="git would run"):
        workspace.write(path, b"x")


def test_each_wrong_kind_of_path_has_its_own_error(workspace):
    os.mkfifo(workspace.root / "pipe")
    (workspace.root / "loop").symlink_to("loop")
    for path, error, words in [
        ("missing", NotFound, "does not exist"),
        ("src", InvalidRequest, "is a folder"),
        ("", InvalidRequest, "folder itself"),
        ("src/a.py/b", InvalidRequest, "where a folder is needed"),
        ("pipe", InvalidRequest, "not a regular file"),
        ("loop", Forbidden, "is a link"),
        ("a\0b", InvalidRequest, "no path can have"),
        ("\ud800", InvalidRequest, "no path can have"),
        ("x" * 300, InvalidRequest, "too long"),
        ("x/" * 3000, InvalidRequest, "at most"),
        ("src/a.py", TooLarge, "the limit is 3"),
    ]:
        with pytest.raises(error, match=words):
            workspace.read(path, max_bytes=3)


def test_a_write_replaces_the_file_whole_and_keeps_its_mode_and_the_links_to_it(workspace):
    (workspace.root / "src/a.py").chmod(0o751)
    (workspace.root / "alias").symlink_to("src/a.py")

    with workspace.open("src/a.py") as reader:
        workspace.write("alias", b"changed")
        assert reader.read() == b"inside"

    assert (workspace.root / "src/a.py").read_bytes() == b"changed"
    assert (workspace.root / "src/a.py").stat().st_mode & 0o777 == 0o751
    with pytest.raises(InvalidRequest, match="is a folder"):
        workspace.write("src", b"x")
    assert not list(workspace.root.rglob(".agentevolver*"))


def test_an_upload_appears_only_when_whole_and_tolerates_a_resend_but_not_a_gap(workspace):
    with pytest.raises(Conflict, match="Start at offset 0"):
        workspace.write_chunk("src/a.py", 3, b"def", final=False)
    for offset, data in ((0, b"abc"), (3, b"def"), (3, b"def")):
        assert workspace.write_chunk("src/a.py", offset, data, final=False) == offset + 3
    with pytest.raises(Conflict) as gap:
        workspace.write_chunk("src/a.py", 9, b"!", final=True)
    assert (gap.value.details, workspace.read("src/a.py", max_bytes=9)) == ({"expected_offset": 6}, b"inside")

    workspace.write_chunk("src/a.py", 6, b"g", final=True)

    chunks = [workspace.read_range("src/a.py", offset, 4) for offset in (0, 4, 2**70)]
    assert [(chunk.data, chunk.eof) for chunk in chunks] == [(b"abcd", False), (b"efg", True), (b"", True)]
    assert [entry.name for entry in workspace.entries("src")] == ["a.py"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.py", ["src/a.py", "src/deep/b.py", "top.py"]),
        ("./*.py", ["top.py"]),
        ("src/*", ["src/a.py", "src/deep/"]),
        ("**/deep/*.{py,md}", ["src/deep/b.py", "src/deep/c.md"]),
        ("/workspace/src/**/b.py", ["src/deep/b.py"]),
        ("node_modules/*.py", ["node_modules/d.py"]),
        ("**/" * 300 + "nothing", []),
    ],
    ids=range(7),
)
def test_glob_follows_no_link_and_enters_generated_folders_only_when_named(workspace, pattern, expected):
    for path in ("top.py", "src/deep/b.py", "src/deep/c.md", "node_modules/d.py"):
        workspace.write(path, b"")

    assert glob(workspace, pattern, 10).items == expected


@settings(max_examples=150)
@given(
    lines=st.lists(
        st.tuples(st.text("abé ", min_size=1, max_size=5), st.sampled_from(["\n", "\r\n", "\r"])), max_size=6
    ),
    place=st.integers(0, 6),
    saved_as=st.sampled_from(
        [
            ("utf-8", ""),
            ("cp1252", ""),
            *((each, "\ufeff") for each in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
        ]
    ),
)
def test_an_edit_changes_no_byte_outside_it(lines, place, saved_as):
    encoding, mark = saved_as
    before, after = ("".join(map("".join, part)) for part in (lines[:place], lines[place:]))
    data = f"{mark}{before}OLD{after}".encode(encoding)
    file = TextFile.parse(data, encoding_of(data))

    start = file.text.index("OLD")

    assert file.spliced(start, start + 3, "new!").data == f"{mark}{before}new!{after}".encode(encoding)


def test_a_write_counts_the_other_names_that_keep_the_old_content(workspace, tmp_path):
    os.link(workspace.root / "src/a.py", tmp_path / "outside/twin.py")

    assert [workspace.write(path, b"new") for path in ("src/a.py", "src/a.py", "b.py")] == [1, 0, 0]
    assert (tmp_path / "outside/twin.py").read_text() == "inside"
