"""A shell for typing a page's commands into."""

import re

from tests.terminal.emulator import CTRL_C, Terminal

from .checkout import apart

PROMPT = re.compile(r"^(?:\^C)?\[exit (\d+)\]", re.M)


class Shell(Terminal):
    """An interactive bash, whose prompt gives the last exit status."""

    def __init__(self, home, cwd, **variables):
        super().__init__(home, "--norc", program=("bash",), cwd=cwd, columns=160)
        own = {"PS1": r"[exit $?]\n", "VIRTUAL_ENV_DISABLE_PROMPT": "1", "HISTFILE": ""}
        untied = {name: self.environment[name] for name in ("TERM", *apart()) if name in self.environment}
        self.environment = untied | own | {"AGENTEVOLVER_HOME": str(home)} | variables
        self._typed = 0

    async def enter(self, line):
        await self.until(lambda: len(PROMPT.findall(self.text)) > self._typed)
        self._typed += 1
        self.send(line)

    async def waits_for(self, pattern):
        """Return the match once the running command has printed it, and fail if that ends without."""
        await self.until(lambda: re.search(pattern, self._printed, re.S) or self._status)
        found = re.search(pattern, self._printed, re.S)
        assert found, self._printed
        return found

    async def succeeds(self, pattern=""):
        await self.until(lambda: self._status)
        assert self._status == ["0"] and re.search(pattern, self._printed, re.S), self._printed

    async def interrupt(self):
        self.type(CTRL_C)
        await self.until(lambda: self._status)

    async def onboard(self, line, key):
        """Take the provider and the model that are offered, and give this key."""
        await self.enter(line)
        for question in (r"Provider \[", r"Model \["):
            await self.waits_for(question)
            self.send("")
        await self.asks_hidden("_API_KEY:")
        self.send(key)
        await self.succeeds()

    async def follow(self, block, status=0):
        """Type each command of a block, and return all that they printed. The last must end with `status`."""
        commands, printed = re.split(r"(?<!\\)\n", block.strip()), ""
        for left, command in enumerate(commands, 1 - len(commands)):
            await self.enter(command)
            await self.until(lambda: self._status)
            assert self._status == [str(0 if left else status)], self._printed
            printed += self._printed
        return printed

    @property
    def _status(self):
        return PROMPT.findall(self.text)[self._typed :]

    @property
    def _printed(self):
        return PROMPT.split(self.text)[2 * self._typed]
