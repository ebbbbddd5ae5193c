"""Real PostgreSQL, Temporal, Redis and MongoDB servers on loopback.

`AGENTEVOLVER_TEST_POSTGRES=1 pytest tests/session` gives each test's home a PostgreSQL database in place
of its SQLite file. Tests marked `cluster` always get one.

PYTEST_DONT_REWRITE: `gateway.py` imports this before pytest loads it as a plugin.
"""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import pytest

START_S = 120
_in_use = []


def database_settings(home):
    """Return the variables that give this home its database in the running test."""
    return {"AGENTEVOLVER_DATABASE_URL": _in_use[0].database_for(home)} if _in_use else {}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class _Service:
    """A server that keeps its port and its data when it is restarted."""

    clean_stop = signal.SIGINT
    user = None

    def __init__(self):
        self.port = _free_port()
        # Not under pytest's folder, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="agentevolver-service-"))
        self.process = None

    def start(self):
        if self.process is None:
            with (self.folder / "log").open("ab") as log:
                self.process = subprocess.Popen(
                    self.command(), stdout=log, stderr=log, user=self.user, cwd=self.folder
                )
        deadline = time.monotonic() + START_S
        while not self.is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.1)

    def stop(self, number=None):
        if self.process is not None:
            self.process.send_signal(number or self.clean_stop)
            self.process.wait(START_S)
            self.process = None

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def serve(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()
            shutil.rmtree(self.folder)


class Postgres(_Service):
    crash = signal.SIGQUIT
    """Ends every backend at once with no checkpoint, so that the next start has to recover."""

    def __init__(self):
        found = shutil.which("postgres") or max(
            Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None
        )
        if found is None:
            pytest.skip("PostgreSQL is not installed: apt install postgresql")
        super().__init__()
        self._program = Path(found).resolve()
        self._databases = set()
        if os.geteuid() == 0:
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        # A collation that sorts as a dictionary does, as most real databases' will.
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en")
        initdb = (self._program.with_name("initdb"), "-D", "data", "-U", "test", "-A", "trust", "--no-sync")
        subprocess.run(
            [*initdb, *locale], user=self.user, cwd=self.folder, check=True, stdout=subprocess.PIPE
        )

    def command(self):
        settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "deadlock_timeout=100ms")
        # Without fsync a commit still survives the server's crash, if not the machine's.
        settings += ("fsync=off", "max_connections=200")
        return [self._program, "-D", "data", "-p", str(self.port), *(f"--{each}" for each in settings)]

    def url(self, database="postgres"):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        ready = (self._program.with_name("pg_isready"), "-q", "-d", self.url())
        return subprocess.run(ready).returncode == 0

    def run(self, sql):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.description and cursor.fetchall()

    def dump(self, url):
        command = (self._program.with_name("pg_dump"), "--inserts", "--no-owner", url)
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def database_for(self, home):
        name = "home_" + hashlib.sha256(os.fsencode(home)).hexdigest()[:16]
        if name not in self._databases:
            self.run(f"CREATE DATABASE {name}")
            self._databases.add(name)
        return self.url(name)

    def drop_databases(self):
        while self._databases:
            self.run(f"DROP DATABASE {self._databases.pop()} WITH (FORCE)")


class Temporal(_Service):
    def __init__(self):
        if not shutil.which("temporal"):
            pytest.skip("`temporal` is not on PATH. conda-forge has it, as temporalio-cli.")
        super().__init__()
        self.address = f"127.0.0.1:{self.port}"

    def command(self):
        place = ("--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", self.folder / "temporal.db")
        return ["temporal", "server", "start-dev", "--headless", *place]

    def is_ready(self):
        return self.run("workflow", "count").returncode == 0

    def run(self, *arguments):
        command = ("temporal", *arguments, "--address", self.address, "--client-connect-timeout", "2s")
        return subprocess.run(command, capture_output=True, text=True, timeout=START_S)


class Redis(_Service):
    password = "p@ss/of-the-test-server"

    def __init__(self):
        if not shutil.which("redis-server"):
            pytest.skip("`redis-server` is not on PATH. Debian and conda-forge have it, under that name.")
        super().__init__()
        self.url = f"redis://:{quote(self.password, safe='')}@127.0.0.1:{self.port}/1"

    def command(self):
        place = ("--bind", "127.0.0.1", "--port", str(self.port))
        return ["redis-server", *place, "--requirepass", self.password, "--appendonly", "yes"]

    def is_ready(self):
        return self.log.rfind("Ready to accept connections") > self.log.rfind("ready to exit")


class MongoDB(_Service):
    def __init__(self):
        if not shutil.which("mongod"):
            pytest.skip("`mongod` is not on PATH. conda-forge has it, as mongodb.")
        super().__init__()
        self.url = f"mongodb://127.0.0.1:{self.port}/notes"

    def command(self):
        place = ("--bind_ip", "127.0.0.1", "--port", str(self.port), "--nounixsocket", "--dbpath", ".")
        # It looks for expired documents once a minute otherwise.
        return ["mongod", *place, "--wiredTigerCacheSizeGB=0.25", "--setParameter=ttlMonitorSleepSecs=1"]

    def is_ready(self):
        return self.log.rfind("Waiting for connections") > self.log.rfind("Now exiting")


@pytest.fixture(scope="session")
def postgres():
    yield from Postgres().serve()


@pytest.fixture(scope="session")
def temporal():
    yield from Temporal().serve()


@pytest.fixture(autouse=True)
def _choose_database(request):
    if not (os.environ.get("AGENTEVOLVER_TEST_POSTGRES") or request.node.get_closest_marker("cluster")):
        yield
        return
    _in_use.append(request.getfixturevalue("postgres"))
    yield
    server = _in_use.pop()
    server.start()
    server.drop_databases()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.cluster)])
def either_database():
    """Runs a test once as usual, and once more on PostgreSQL in the cluster lane."""
