"""Installing as a stranger would: into a new virtual environment, far from the checkout."""

import asyncio
import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from uv import find_uv_bin

from agentevolver import Client
from tests.support.docs import ROOT
from tests.support.gateway import WAIT_S

from .checkout import apart, copy_checkout, own_files, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.release,
    pytest.mark.timeout(600),
    pytest.mark.skipif(not (shutil.which("git") and shutil.which("npm")), reason="git or npm is missing"),
]
UV = find_uv_bin()
MANUAL = {page.name for page in (ROOT / "docs").glob("*.md")} | {
    f"cookbook/{page.name}" for page in (ROOT / "cookbook").glob("*.md")
}


def succeed(*command, cwd, **variables):
    status, output = run(*command, cwd=cwd, env=apart(**variables))
    assert status == 0, output
    return output


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now in a repository of their own, whatever state the checkout's is in."""
    folder = copy_checkout(tmp_path_factory.mktemp("repository"))
    settings = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for arguments in (("init",), ("add", "."), ("commit", "--message=Everything")):
        succeed("git", *settings, *arguments, cwd=folder, GIT_CONFIG_GLOBAL="/dev/null")
    return folder


@pytest.fixture(scope="module")
def without_node(tmp_path_factory):
    """A `PATH` with every program but Node's."""
    folder = tmp_path_factory.mktemp("programs")
    names = {path.name for each in os.defpath.split(os.pathsep) for path in Path(each).glob("*")}
    for name in {"git", *names} - {"node", "nodejs", "npm", "npx"}:
        if program := shutil.which(name):
            (folder / name).symlink_to(program)
    return str(folder)


class Install:
    def __init__(self, folder, path):
        self.folder, self.program = folder, folder / "venv/bin/agentevolver"
        self.variables = {"PATH": path, "AGENTEVOLVER_HOME": str(folder / "home")}

    def of(self, requirement, **variables):
        succeed(UV, "venv", "--python", sys.executable, "venv", cwd=self.folder)
        succeed(UV, "pip", "install", "--python", "venv", requirement, cwd=self.folder, **variables)
        return self

    def run(self, *arguments):
        return run(self.program, *arguments, cwd=self.folder, env=apart(**self.variables))

    @asynccontextmanager
    async def serving(self):
        """Yield the address that it prints. Its errors go to `serve.log`."""
        with (self.folder / "serve.log").open("wb") as log:
            server = await asyncio.create_subprocess_exec(
                *(self.program, "serve", "--port", "0"),
                cwd=self.folder,
                env=apart(**self.variables),
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        try:
            line = (await asyncio.wait_for(server.stdout.readline(), WAIT_S)).decode()
            assert "http://" in line, (self.folder / "serve.log").read_text()
            yield re.search(r"http://\S+", line)[0]
        finally:
            if server.returncode is None:
                server.terminate()
            await server.communicate()


async def fetch(address, path="/"):
    async with httpx2.AsyncClient(trust_env=False) as browser:
        return await browser.get(httpx2.URL(address).join(path))


async def manual(address):
    async with Client(address) as client:
        return {page["path"] for page in (await client.call("docs.list"))["documents"]}


async def check_whole(install):
    async with install.serving() as address:
        page = await fetch(address)
        assets = re.findall(r'"(/assets/[^"]+)"', page.text)
        assert page.status_code == 200 and assets, page.text
        assert {(await fetch(address, asset)).status_code for asset in assets} == {200}
        assert await manual(address) == MANUAL
    status, tour = install.run("demo")
    assert status == 0 and "rolled back" in tour.lower(), tour


async def test_the_sdist_and_its_wheel_hold_everything_and_need_no_node(repository, without_node, tmp_path):
    succeed(UV, "build", "--sdist", "--python", sys.executable, "--out-dir", tmp_path, cwd=repository)
    (sdist,) = tmp_path.glob("*.tar.gz")
    succeed(UV, "build", "--wheel", "--python", sys.executable, sdist, cwd=tmp_path, PATH=without_node)
    (wheel,) = tmp_path.glob("*.whl")

    with tarfile.open(sdist) as source, zipfile.ZipFile(wheel) as built:
        assert not [name for name in source.getnames() if "node_modules" in name]
        wanted = {path for path in own_files() if path.parts[0] == "agentevolver"}
        assert wanted - set(map(Path, built.namelist())) == set()
    await check_whole(Install(tmp_path, without_node).of(wheel, PATH=without_node))


async def test_an_install_from_git_builds_the_dashboard(repository, without_node, tmp_path):
    await check_whole(Install(tmp_path, without_node).of(f"git+{own_clone(repository, tmp_path)}"))


async def test_an_install_from_git_without_node_works_and_says_what_it_lacks(
    repository, without_node, tmp_path
):
    install = Install(tmp_path, without_node).of(f"git+{own_clone(repository, tmp_path)}", PATH=without_node)

    async with install.serving() as address:
        page = await fetch(address)
        assert await manual(address) == MANUAL
        checks = json.loads(install.run("doctor", "--offline", "--json")[1])["checks"]

    assert page.status_code == 404 and "Install Node.js" in page.text
    assert "Install Node.js" in (tmp_path / "serve.log").read_text()
    assert "Install Node.js" in next(check["fix"] for check in checks if check["check"] == "dashboard")


def own_clone(repository, folder):
    """Return the URL of a new clone, for which uv cannot have a wheel in its cache."""
    succeed("git", "clone", repository, "clone", cwd=folder)
    return (folder / "clone").as_uri()
