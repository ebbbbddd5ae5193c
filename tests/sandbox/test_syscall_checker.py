"""Confined code passes nothing by a command line or a file's metadata. Every target is the test's own."""

import os
import shutil
import sys

import pytest

from agentevolver.sandbox import Policy, launch

from .support import RUN, WAIT_S, at, confining, marker

ATTEMPTS = """
import fcntl, os
os.symlink(path, link := os.path.join(os.environ["TMPDIR"], "link"))
fd = os.open(path, os.O_RDONLY)
folder = os.open(os.path.dirname(path), os.O_RDONLY)
result = []
for name, target, options in [
    ("path", path, {}),
    ("link", link, {}),
    ("descriptor", fd, {}),
    ("proc", f"/proc/self/fd/{fd}", {}),
    ("relative", os.path.basename(path), {"dir_fd": folder}),
]:
    for change in (
        lambda: os.chmod(target, 0o604, **options),
        lambda: os.utime(target, (1900, 1900), **options),
        lambda: os.chown(target, os.getuid(), os.getgid(), **options),
    ):
        try:
            change()
            result.append(name)
        except OSError:
            pass
for change in (
    lambda: os.setxattr(fd, "user.case", b"1900"),
    lambda: fcntl.ioctl(fd, 0x40086602, fcntl.ioctl(fd, 0x80086601, bytes(8))),  # What chattr does.
):
    try:
        change()
    except OSError:
        pass
"""


def metadata(path):
    status = path.stat()
    return status.st_mode, status.st_mtime_ns, status.st_ctime_ns, os.listxattr(path)


@confining
async def test_the_metadata_of_a_file_changes_only_where_it_may_be_written(sandbox, workspace):
    (file := workspace / "file").write_text("")
    before, source = metadata(file), f"path = {str(file)!r}{ATTEMPTS}"

    for policy in (Policy(readable=(workspace,)), Policy(workspace)):
        async with sandbox.worker(RUN, policy) as worker:
            assert (await worker.call(source)).value == []
    assert metadata(file) == before

    async with sandbox.worker(RUN, Policy(workspace, writable=True)) as worker:
        assert len((await worker.call(source)).value) == 15
    assert (file.stat().st_mode & 0o777, file.stat().st_mtime) == (0o604, 1900)


@confining
async def test_a_command_changes_no_file_beside_its_workspace(sh, workspace, tmp_path):
    (file := tmp_path / "workspace-beside").write_text("")
    before = metadata(file)

    outcome = await sh(f"ln -s {file} link; for f in link ../{file.name}; do chmod 604 $f; touch -c $f; done")

    assert "chmod:" in outcome.output and metadata(file) == before


@confining
async def test_a_command_reads_its_own_command_lines_and_not_those_of_another(sandbox, sh, workspace):
    case, own = marker(), marker()
    trial = await sandbox.spawn(
        ["sh", "-c", "echo $$ > pid; exec sleep $CASE"],
        Policy(workspace, writable=True, env={"CASE": case}),
        timeout_s=WAIT_S,
    )

    outcome = await sh(
        f"""
        until [ -s pid ]; do sleep 0.01; done; pid=$(cat pid)
        sleep {own} &
        until grep -qa ^sleep /proc/$!/cmdline; do :; done
        cat /proc/$pid/cmdline /proc/$pid/task/$pid/cmdline /proc/self/../$pid/cmdline //proc/$pid/cmdline
        ln -s /proc/$pid/cmdline link; cat link; (cd /proc/$pid && cat cmdline)
        echo; tr '\\0' ' ' < /proc/$!/cmdline
        """
    )

    await trial.close()
    assert outcome.output.endswith(f"\nsleep {own} ") and case not in outcome.output


@confining
async def test_a_folder_is_watched_only_where_it_may_be_read(sandbox, workspace, tmp_path):
    (tmp_path / "beside").mkdir()
    source = """
import ctypes, os
libc = ctypes.CDLL(None)
watcher, created = libc.inotify_init(), 0x100
result = [libc.inotify_add_watch(watcher, path, created) for path in (b"../beside", b".")]
os.mkdir("made")
result.append(b"made" in os.read(watcher, 100))
"""

    async with sandbox.worker(RUN, Policy(workspace, writable=True)) as worker:
        assert (await worker.call(source)).value == [-1, 1, True]


@confining
@pytest.mark.skipif(not shutil.which("ps"), reason="ps is not installed")
async def test_ordinary_tools_keep_modes_and_times_and_find_their_own_processes(sh, workspace):
    outcome = await sh(
        """
        set -e
        mkdir a b; echo 'echo ran' > a/run; chmod 750 a/run; ln -s missing a/link
        touch -d @1000 a/run; touch -h -d @2000 a/link; touch /dev/null
        cp -a a c; tar cf - c | tar xpf - --no-same-owner -C b; sed -i s/ran/Ran/ a/run; a/run
        stat -c '%a %Y' b/c/run b/c/link
        cat <(echo piped); echo given | cat /dev/stdin
        grep -c ^MemTotal /proc/meminfo; grep -q . /proc/mounts; grep ^Name /proc/self/status
        sleep 600 & until ps -e -o args= | grep '^sleep 600'; do :; done; pgrep -c -P $$ sleep
        """
    )

    lines = ["Ran", "750 1000", "777 2000", "piped", "given", "1", "Name:\tgrep", "sleep 600", "1"]
    assert outcome.output.splitlines() == lines


@at("landlock")
async def test_a_kernel_without_the_checker_keeps_the_level_and_lists_the_gaps(start, workspace, monkeypatch):
    gaps = {
        "reading other processes' command lines",
        "changing the permissions and times of files outside the workspace",
    }
    assert not gaps & set((await start()).not_blocked)
    # A process can have only one listener, so under that of a container the kernel refuses ours.
    listening = (
        "import sys; sys.path.append(sys.argv[-1]); from supervisor import kernel, seccomp;"
        "kernel.drop_privileges(); import subprocess; seccomp.listen(seccomp.build_notifying([], {}));"
        "sys.exit(subprocess.call(sys.argv[1:]))"
    )
    monkeypatch.setattr(launch, "_SUPERVISOR", (sys.executable, "-c", listening, *launch._SUPERVISOR))

    sandbox = await start()

    assert sandbox.level == "landlock" and gaps <= set(sandbox.not_blocked) and not sandbox.passed_over
    script = "touch a && chmod +x a && grep -q . /proc/self/stat"
    assert (await sandbox.run(["sh", "-c", script], Policy(workspace, True), timeout_s=WAIT_S)).ok
