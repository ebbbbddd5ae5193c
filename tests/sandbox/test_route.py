"""A `proxied` process reaches the server's proxy and nothing else. A session's commands share a loopback."""

import socket
from contextlib import ExitStack

from agentevolver.sandbox import Policy, ShellSettings

from .support import RUN, WAIT_S, at, confining

REACH = """
import os, socket, urllib.parse
def works(attempt):
    try:
        return bool(attempt())
    except OSError:
        return False
def heard(address):
    with socket.create_connection(address, 5) as connection:
        return connection.recv(9) == b"proxy"
proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
result = [name for name, attempt in {
    "proxy": lambda: heard((proxy.hostname, proxy.port)),
    "tcp": lambda: socket.create_connection(("127.0.0.1", %(port)d), 5),
    "same port": lambda: socket.create_connection(("127.0.0.2", proxy.port), 5),
}.items() if works(attempt)]
works(lambda: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", %(port)d)))
works(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", %(udp)d)))
"""


class Greeter:
    def accept(self, connection, route):
        with connection:
            connection.send(b"proxy")


def was_reached(attempt):
    try:
        attempt()
    except BlockingIOError:
        return False
    return True


@confining
async def test_the_calls_own_proxy_is_the_only_way_out(sandbox):
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        source = REACH % {"port": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        async with sandbox.worker(RUN, Policy(proxied=True)) as worker:
            assert (await worker.call(source, proxy=Greeter())).value == ["proxy"]
            assert (await worker.call(source)).value == []
        tcp.setblocking(False)
        udp.setblocking(False)
        assert not was_reached(tcp.accept)
        assert not was_reached(lambda: udp.recv(1))
    assert sandbox.enforces_proxy


@at("bubblewrap")
async def test_a_sessions_commands_share_a_loopback_that_nobody_else_has(sandbox, workspace):
    (workspace / "page.txt").write_text("served")
    policy = ShellSettings().policy(workspace)

    async def start(session_id, script):
        return await sandbox.spawn(["bash", "-c", script], policy, timeout_s=WAIT_S, session_id=session_id)

    with socket.create_server(("127.0.0.1", 0)) as machines:
        port = machines.getsockname()[1]  # Taken on the machine, and free in the session.
        await start("one", f"python -m http.server {port} --bind 127.0.0.1")
        fetch = f"curl -sf 127.0.0.1:{port}/page.txt"
        mine = await start("one", f"until {fetch}; do sleep 0.1; done; ls /proc/self/fd")
        assert (await mine.wait()).output.split() == ["served0", "1", "2", "3"]
        assert (await (await start("two", fetch)).wait()).exit_code == 7
        machines.setblocking(False)
        assert not was_reached(machines.accept)
