"""A command on a real pseudo-terminal, seen through a terminal emulator."""

import asyncio
import fcntl
import os
import struct
import sys
import termios

import pyte

from tests.support.gateway import WAIT_S, clean_environment

ENTER, TAB, UP, CTRL_C, CTRL_D, CTRL_U = "\r", "\t", "\x1b[A", "\x03", "\x04", "\x15"
# Opening the terminal in a new session makes it the controlling one, so that Ctrl-C can be a signal.
_ATTACH = 'exec "$@" <>"$0" >&0 2>&0'
_CLI = (sys.executable, "-m", "agentevolver.cli")


class _Screen(pyte.Screen):
    """Keeps what scrolls away, as text. pyte's own HistoryScreen is many times slower."""

    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self.scrollback = []

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append("".join(self.buffer[0][x].data for x in range(self.columns)).rstrip())
        super().index()


class Terminal:
    def __init__(self, home, *arguments, program=_CLI, cwd=None, rows=24, columns=80, **variables):
        self.emulated = _Screen(columns, rows)
        self.emulated.write_process_input = self.type
        self._stream = pyte.ByteStream(self.emulated)
        self._command = [*program, *map(str, arguments)]
        self._cwd = cwd
        size = {"COLUMNS": str(columns), "LINES": str(rows)}
        self.environment = clean_environment(home, **size, TERM="xterm-256color", PYTHONUTF8="1") | variables
        self.environment.pop("NO_COLOR", None)
        self._changed = asyncio.Event()

    async def __aenter__(self):
        self._outer, self._inner = os.openpty()
        size = struct.pack("HHHH", self.emulated.lines, self.emulated.columns, 0, 0)
        fcntl.ioctl(self._outer, termios.TIOCSWINSZ, size)
        os.set_blocking(self._outer, False)
        self.process = await asyncio.create_subprocess_exec(
            *("sh", "-c", _ATTACH, os.ttyname(self._inner), *self._command),
            env=self.environment,
            cwd=self._cwd,
            start_new_session=True,
        )
        asyncio.get_running_loop().add_reader(self._outer, self._read)
        return self

    async def __aexit__(self, *_):
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()
        asyncio.get_running_loop().remove_reader(self._outer)
        os.close(self._outer)
        os.close(self._inner)

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.emulated.display)

    @property
    def text(self):
        """What has scrolled away, and then the screen."""
        return "\n".join([*self.emulated.scrollback, self.screen])

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._inner)[3] & termios.ECHO)

    def cell(self, text):
        """Return the first cell of some text on the screen, with its colour and weight."""
        row = next(row for row, line in enumerate(self.emulated.display) if text in line)
        return self.emulated.buffer[row][self.emulated.display[row].index(text)]

    def type(self, keys):
        os.write(self._outer, keys.encode())

    def send(self, line):
        self.type(line + ENTER)

    async def shows(self, text, times=1):
        await self.until(lambda: self.text.count(text) >= times)

    async def asks_hidden(self, text, times=1):
        """The prompt is printed before echo is turned off, which discards whatever was typed meanwhile."""
        await self.until(lambda: self.text.count(text) >= times and not self.echoes)

    async def until(self, condition):
        try:
            async with asyncio.timeout(WAIT_S):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise AssertionError(f"It never happened. The terminal shows:\n{self.text}") from None

    async def exit_status(self):
        status = await asyncio.wait_for(self.process.wait(), WAIT_S)
        self._read()
        return status

    def _read(self):
        try:
            while data := os.read(self._outer, 65536):
                self._stream.feed(data)
        except BlockingIOError:
            self._changed.set()
