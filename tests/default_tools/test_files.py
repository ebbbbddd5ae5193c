import asyncio
import base64
import os
import subprocess
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentevolver.tool import tool_manager
from agentevolver.tool.default.diff import unified_diff

SAVED = [
    ("utf-8", "\n"),
    ("utf-8-sig", "\r\n"),
    ("utf-16", "\r\n"),
    ("utf-16-be", "\n"),
    ("utf-32", "\n"),
    ("cp1252", "\r\n"),
    ("utf-8", "\r"),
]
OVERRULE = "If that is wrong, give `encoding`.]"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0" + b"\0\0\0\0IEND\xaeB`\x82"


@pytest.mark.slow
async def test_a_file_reads_the_same_and_stays_as_it_was_saved(session, workspace):
    path = workspace / "menu.txt"
    for encoding, end in SAVED:
        path.write_bytes(f"café{end}tea{end}milk{end}".encode(encoding))

        read = await session.ok("read_file", path="menu.txt")
        found = await session.ok("grep", pattern="^café$")
        if not encoding.startswith("utf-8"):
            read = read.replace(f"[Read as {encoding}. {OVERRULE}", "[named]")
            found = found.replace(f"\n[Read menu.txt as {encoding}. {OVERRULE}", "[named]")
        named = "" if encoding.startswith("utf-8") else "[named]"
        assert (read, found) == (f"café\ntea\nmilk\n{named}", f"menu.txt:1:café{named}")
        edited = await session.call("edit_file", path="menu.txt", old="café\ntea", new="café\nthé\nsoda")
        assert path.read_bytes() == f"café{end}thé{end}soda{end}milk{end}".encode(encoding)
        assert edited["data"]["diff"] == (
            "--- a/menu.txt\n+++ b/menu.txt\n@@ -1,3 +1,4 @@\n café\n-tea\n+thé\n+soda\n milk\n"
        )
        await session.ok("write_file", path="/workspace/menu.txt", content="crêpe\nwater\n")
        assert path.read_bytes() == f"crêpe{end}water{end}".encode(encoding)


async def test_an_edit_that_cannot_be_made_says_what_to_do_and_changes_nothing(session, workspace):
    saved = "é\n\tone\ntwo\ntwo\n".encode("cp1252")
    (workspace / "a").write_bytes(saved)
    for old, new, words in [
        ("three", "", "copy it exactly"),
        ("    one", "", "spaces or indentation"),
        ("two", "", "appears 2 times"),
        ("", "x", "`old` is empty"),
        ("one", "日", "saved as cp1252, which cannot hold '日'"),
    ]:
        assert words in await session.refusal("edit_file", path="a", old=old, new=new)

    assert (workspace / "a").read_bytes() == saved


@pytest.mark.parametrize(
    ("encoding", "line", "old", "new"),
    [
        ("cp932", "賃貸借契約書。家賃は毎月末日までに支払うものとする。", "末日", "十日"),
        ("cp1251", "Договор аренды. Плата вносится каждый месяц.", "месяц", "год"),
        ("gb18030", "这是一份房屋租赁合同，租金应当在每个月底之前支付。", "月底", "年底"),
        ("big5hkscs", "這是一份房屋租賃合約，租金應當在每個月底之前支付。", "月底", "年底"),
        ("cp949", "임대차 계약서입니다. 월세는 매월 말일까지 지급합니다.", "말일", "초일"),
    ],
    ids=["japanese", "russian", "simplified", "traditional", "korean"],
)
async def test_a_legacy_file_is_read_searched_and_edited_in_its_own_encoding_which_is_named(
    session, workspace, encoding, line, old, new
):
    (workspace / "lease").write_bytes(f"{line}\n".encode(encoding))

    read = await session.ok("read_file", path="lease")
    found = await session.ok("grep", pattern=old)
    edited = await session.ok("edit_file", path="lease", old=old, new=new)

    assert read == f"{line}\n[Read as {encoding}. {OVERRULE}"
    assert found == f"lease:1:{line}\n[Read lease as {encoding}. {OVERRULE}"
    assert edited.endswith(f"as {encoding}).")
    assert (workspace / "lease").read_bytes() == f"{line.replace(old, new)}\n".encode(encoding)


async def test_the_whole_file_decides_its_encoding(session, workspace):
    (workspace / "a").write_bytes(("plain text\n" * 120_000 + "crème brûlée\n").encode("cp1252"))

    assert (
        await session.ok("read_file", path="a", offset=120_001)
        == f"crème brûlée\n[Read as cp1252. {OVERRULE}"
    )


async def test_a_wrong_guess_is_named_and_can_be_overruled(session, workspace):
    saved = "naïve café\n".encode() + b"\xff\n"
    (workspace / "a").write_bytes(saved)

    assert (await session.ok("read_file", path="a")).endswith(f"[Read as cp1252. {OVERRULE}")
    assert await session.ok("grep", pattern="café") == f"No line matches.\n[Read a as cp1252. {OVERRULE}"
    assert "read as cp1252" in await session.refusal("edit_file", path="a", old="café", new="thé")
    assert await session.ok("read_file", path="a", encoding="UTF8") == "naïve café\n\ufffd\n"
    assert await session.ok("grep", pattern="café", encoding="utf-8") == "a:1:naïve café"
    await session.ok("edit_file", path="a", old="café", new="thé", encoding="utf-8")
    assert (workspace / "a").read_bytes() == "naïve thé\n".encode() + b"\xff\n"
    for encoding in ("utf-16", "cp1252", "utf-8-sig"):
        await session.ok("write_file", path="a", content="crêpe\n", encoding=encoding)
        assert (workspace / "a").read_bytes() == "crêpe\n".encode(encoding)
    for name, more in (("read_file", {}), ("grep", {"pattern": "."}), ("write_file", {"content": ""})):
        for encoding in ("klingon", "hex"):
            assert "not an encoding" in await session.refusal(name, path="a", encoding=encoding, **more)


async def test_an_edit_keeps_bytes_that_would_be_spelled_otherwise_or_is_refused(session, workspace):
    name = b"\xfb\xfc"  # Python reads this as a kanji that it writes as EE E0.
    (workspace / "names").write_bytes(name + b" one " + name)
    (workspace / "order").write_bytes("\ufeffone".encode("utf-16-be"))
    (workspace / "cut").write_bytes(b"\x81 one")

    await session.ok("edit_file", path="names", old="one", new="two", encoding="cp932")
    await session.ok("edit_file", path="order", old="one", new="two")
    joined = await session.refusal("edit_file", path="cut", old=" one", new="A", encoding="cp932")

    assert (workspace / "names").read_bytes() == name + b" two " + name
    assert (workspace / "order").read_bytes() == "\ufefftwo".encode("utf-16-be")
    assert "left as it is" in joined and (workspace / "cut").read_bytes() == b"\x81 one"


async def test_a_log_with_colours_is_text(session, workspace):
    (workspace / "log").write_text("\x1b[31mfailed\x1b[0m\n")

    assert await session.ok("read_file", path="log") == "\x1b[31mfailed\x1b[0m\n"


async def test_text_is_never_put_over_a_binary_file(session, workspace):
    with zipfile.ZipFile(workspace / "lease.docx", "w") as document:
        document.writestr("word/document.xml", "<w:t>rent</w:t>")
    (workspace / "lease.pdf").write_bytes(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n(rent) Tj\n%%EOF\n")
    (workspace / "film").write_bytes(PNG + bytes(17 * 1024 * 1024))
    for path in workspace.iterdir():
        saved = path.read_bytes()
        for more in ({}, {"encoding": "utf-8"}):
            assert "binary" in await session.refusal("write_file", path=path.name, content="Rent", **more)
            await session.refusal("edit_file", path=path.name, old="rent", new="", **more)
        assert path.read_bytes() == saved


async def test_a_result_says_when_a_file_was_parted_from_its_hard_links(session, workspace):
    (workspace / "a").write_text("one")
    os.link(workspace / "a", workspace / "twin")

    parted = await session.ok("edit_file", path="a", old="one", new="two")

    assert "hard-linked" in parted and (workspace / "twin").read_text() == "one"
    assert await session.ok("write_file", path="a", content="three") == "Wrote a (5 bytes)."
    os.link(workspace / "a", workspace / "other")
    assert "hard-linked" in await session.ok("write_file", path="a", content="four")


async def test_edits_made_at_once_are_all_kept(session, workspace):
    (workspace / "a").write_text("".join(f"<{n}>" for n in range(12)))

    await asyncio.gather(*(session.ok("edit_file", path="a", old=f"<{n}>", new="x") for n in range(12)))

    assert (workspace / "a").read_text() == "x" * 12


async def test_a_big_file_is_read_in_pages_that_join_up(session, workspace):
    text = "".join(f"{n} {'é' * (n % 90)}\n" for n in range(13_000))
    (workspace / "big").write_text(text + "x" * 80_000 + "\nlast")
    pages, offset = [], 1
    while offset:
        page = await session.call("read_file", path="big", offset=offset)
        pages.append(page["message"].partition("[Lines ")[0])
        offset = page["data"]["next_offset"]

    assert "".join(pages) == text + "x" * 50_000 + "[30,001 more characters on this line]\nlast"
    assert (
        await session.ok("read_file", path="big", offset=2, limit=1)
        == "1 é\n[Lines 2 to 2. Continue with offset=3.]"
    )
    assert "only 13002 lines" in await session.refusal("read_file", path="big", offset=20_000)


async def test_an_image_is_attached_unless_a_provider_would_refuse_it(session, workspace):
    files = {
        "plot": PNG,
        "cut.png": PNG[:30],
        "wide.png": PNG.replace(b"\0\0\0\x01", b"\0\0\x40\0"),
        "x": b"\0\1\0\0\2",
    }
    for name, data in files.items():
        (workspace / name).write_bytes(data)

    await session.ok("read_file", path="plot")

    events = await session.served.client.call("session.events", session_id=session.id)
    assert events["events"][-1]["payload"]["images"] == [
        {"media_type": "image/png", "data": base64.b64encode(PNG).decode()}
    ]
    for name, words in (("cut.png", "incomplete"), ("wide.png", "8000 pixels"), ("x", "binary")):
        assert words in await session.refusal("read_file", path=name)


async def test_no_file_tool_leaves_the_workspace(session, workspace, tmp_path):
    (tmp_path / "outside.txt").write_text("planted")
    (workspace / "link.txt").symlink_to(tmp_path / "outside.txt")
    (workspace / "up").symlink_to(tmp_path)
    for path in ("../outside.txt", "link.txt", "up/home/data/state.db", str(tmp_path / "outside.txt")):
        for name, more in [
            ("read_file", {}),
            ("list_dir", {}),
            ("grep", {"pattern": "."}),
            ("write_file", {"content": ""}),
            ("edit_file", {"old": "planted", "new": ""}),
        ]:
            assert "outside the workspace" in await session.refusal(name, path=path, **more)

    assert "outside the workspace" in await session.refusal("glob", pattern="../*")
    assert await session.ok("glob", pattern="**/outside.txt") == "No file matches."
    assert await session.ok("grep", pattern="planted") == "No line matches."
    assert (tmp_path / "outside.txt").read_text() == "planted"


async def test_the_workspaces_secrets_are_hidden_and_not_overwritten_by_their_placeholder(session, workspace):
    (workspace / ".env").write_text("KEY=planted-secret\n")

    shown = await session.ok("read_file", path=".env")

    assert shown == await session.ok("shell", command="cat .env") == "KEY=[redacted]\n"
    assert "destroy" in await session.refusal("write_file", path=".env", content=f"{shown}MORE=1\n")
    assert (workspace / ".env").read_text() == "KEY=planted-secret\n"


async def test_listing_and_searching(session, workspace):
    for path, text in {
        "src/a.py": "one\nTwo\n",
        "src/b.md": "two",
        "c.bin": "two\0\0\0",
        ".git/d": "two",
    }.items():
        (workspace / path).parent.mkdir(exist_ok=True)
        (workspace / path).write_text(text)
    (workspace / os.fsdecode(b"odd\xff")).write_text("x\n" * 300)

    assert await session.ok("list_dir") == ".git/\nsrc/\nc.bin\nodd?"
    assert await session.ok("glob", pattern="*.py") == "src/a.py"
    assert await session.ok("grep", pattern="(?i)two") == "src/a.py:2:Two\nsrc/b.md:1:two"
    assert await session.ok("grep", pattern="wo", path="src", glob="*.md") == "src/b.md:1:two"
    assert (await session.ok("grep", pattern="x")).endswith("first 200 are shown. Narrow the search.]")
    assert "not a valid regular expression" in await session.refusal("grep", pattern="(")


async def test_a_pattern_that_would_run_for_years_is_stopped_while_the_server_answers(
    session, workspace, monkeypatch
):
    monkeypatch.setattr(tool_manager.get("grep"), "timeout_s", 0.5)
    (workspace / "a").write_text("aaa\n" + "a" * 80 + "!")

    result, hello = await asyncio.gather(
        session.call("grep", pattern="(a+)+$"), session.served.client.call("hello")
    )

    assert result["data"] == {"matches": ["a:1:aaa"], "complete": False}
    assert "timed out after 0.5 s and stopped in a," in result["message"] and hello["protocol_version"] == 1


async def test_notes(session):
    result = await session.call("todo", items=["[x] read", "- [>] fix", "[ ] test", "ship [x]"])

    assert [(item["text"], item["status"]) for item in result["data"]["items"]] == [
        ("read", "completed"),
        ("fix", "in_progress"),
        ("test", "pending"),
        ("ship [x]", "pending"),
    ]
    assert await session.ok("think", thought="Why?") == "Noted."


texts = st.text("ab\n", max_size=8)


@pytest.mark.slow
@settings(max_examples=40)
@given(old=texts, new=texts, above=st.integers(0, 9), below=st.integers(0, 9))
def test_git_can_apply_any_diff(tmp_path_factory, old, new, above, below):
    folder = tmp_path_factory.mktemp("diff")
    before, after = ("a\n" * above + middle + "b\n" * below for middle in (old, new))
    (folder / "file").write_text(before)

    diff = unified_diff("file", before, after)
    subprocess.run(["git", "apply", "--allow-empty"], input=diff, text=True, cwd=folder, check=True)

    assert (folder / "file").read_text() == after


async def test_an_edit_keeps_the_line_ends_of_the_lines_that_it_only_quotes(session, workspace):
    # As Excel saves a cell of two lines.
    (workspace / "a.csv").write_bytes(b'to,sum\r\n"High St\nYork",1\r\nHull,2\r\n')

    for old, new in (
        ('sum\n"High St\nYork"', 'due\n"High St\nYork"'),
        ('St\nYork",1\nHull,2', 'St\nYork",1\nHull,3'),
    ):
        await session.ok("edit_file", path="a.csv", old=old, new=new)

    assert (workspace / "a.csv").read_bytes() == b'to,due\r\n"High St\nYork",1\r\nHull,3\r\n'
