"""Finding a workspace's env files, and reading their secrets."""

import asyncio
import os
import threading
import time
from types import SimpleNamespace

import pytest

from agentevolver.config import REDACTED, Config
from agentevolver.workspace import EnvSecrets, env_files


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def shown(tmp_path, root):
    secrets = EnvSecrets(Config.load(tmp_path / "home", environ={}))

    async def shown(text, **options):
        return (await secrets.redactor(root, **options)).redact(text)

    return shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_secrets_are_known_however_they_were_saved_and_outlast_an_edit(root, shown, encoding):
    text = 'export KEY="first-secret" # note\r\nAUTH=true\r\n# OLD_KEY=0ld-secret\r\nPASS=hunt2'
    (root / ".env").write_bytes(text.encode(encoding))

    assert await shown("first-secret true 0ld-secret hunt2 PASS=hunt2") == (
        f"{REDACTED} true {REDACTED} hunt2 PASS={REDACTED}"
    )

    (root / ".env").write_text("KEY=second-secret")
    assert await shown("first-secret second-secret") == f"{REDACTED} {REDACTED}"


async def test_each_line_of_a_private_key_is_masked(root, shown):
    (root / ".env").write_text('PRIVATE_KEY="-----BEGIN KEY-----\nMIIEvQIBADAN8gkq\n-----END KEY-----"')

    assert await shown("2:MIIEvQIBADAN8gkq\n3:-----END KEY-----") == f"2:{REDACTED}\n3:-----END KEY-----"


async def test_a_templates_stand_ins_are_not_secrets_but_a_real_key_in_it_is(root, shown):
    (root / ".env.example").write_text("PASSWORD=changeme\nKEY=f0rg0tten-here")

    assert await shown("PASSWORD=changeme f0rg0tten-here") == f"PASSWORD=changeme {REDACTED}"


async def test_links_out_and_files_that_cannot_be_read_are_passed_over(tmp_path, root, shown):
    (tmp_path / ".env").write_text("KEY=0utside-secret")
    (root / "up").symlink_to(tmp_path)
    (root / ".env.link").symlink_to(tmp_path / ".env")
    (root / ".env.binary").write_bytes(bytes(range(256)))
    os.mkfifo(root / ".env.pipe")

    assert await shown("0utside-secret") == "0utside-secret"


async def test_a_key_replaced_within_a_second_is_masked_on_a_volume_that_keeps_whole_seconds(
    root, shown, monkeypatch
):
    file, stat, second_ns = root / ".env", os.stat, 1_700_000_000 * 10**9
    coarse = SimpleNamespace(st_ino=1, st_size=16, st_ctime_ns=second_ns)
    monkeypatch.setattr(os, "stat", lambda path, **how: coarse if path == str(file) else stat(path, **how))
    monkeypatch.setattr(time, "time_ns", lambda: second_ns + 500_000_000)

    for key in ("f1rst-secret", "0ther-secret"):
        file.write_text(f"KEY={key}")
        assert await shown(key) == REDACTED


async def test_a_call_that_comes_during_the_first_search_also_learns_the_secrets_before_it_runs(
    tmp_path, root, monkeypatch
):
    secrets = EnvSecrets(Config.load(tmp_path / "home", environ={}))
    (root / ".env").write_text("KEY=m0ved-secret")
    held = asyncio.Event()

    async def wait_for_a_thread(*_):
        held.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as busy:
        busy.setattr(asyncio, "to_thread", wait_for_a_thread)
        first = asyncio.create_task(secrets.learn(root))
        await held.wait()

    await secrets.learn(root)
    (root / ".env").rename(root / "notes.txt")
    first.cancel()
    await asyncio.wait([first])

    assert (await secrets.redactor(root)).redact("m0ved-secret") == REDACTED


async def test_a_large_workspace_is_searched_in_a_thread_and_only_changed_folders_again(
    root, shown, monkeypatch
):
    for number in range(200):
        (root / f"package{number}").mkdir()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(env_files, "has_settled", lambda _: True)
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(threading.get_ident()) or scandir(path))

    await shown("")
    assert len(listed) == 201 and listed.count(threading.get_ident()) == 1

    (root / "package199" / "api").mkdir()
    (root / "package199" / "api" / ".env").write_text("KEY=d33p-secret")
    assert await shown("d33p-secret") == REDACTED and len(listed) == 203
