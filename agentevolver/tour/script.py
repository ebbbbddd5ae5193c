"""The model's lines, which are all that the tour scripts."""

import asyncio

from agentevolver.model import Call, Prompt, Turn, Usage

WRITE = "Write a tool that says whether a year is a leap year."
USE = "Is 2100 a leap year?"
HELD_OUT = {1996: True, 1900: False, 2000: True}

_FIRST = '''\
def leap_year(year: int) -> bool:
    """Say whether a year has a 29 February."""
    return year % 4 == 0
'''
_SECOND = _FIRST.replace("year % 4 == 0", "year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)")
_OWN = {2024: True, 2023: False, 2020: True}


def cases(answers: dict[int, bool]) -> list[dict[str, object]]:
    return [{"arguments": {"year": year}, "expect": leap} for year, leap in answers.items()]


class ScriptedAuthor:
    """Plays a model that forgets the centuries, and waits for its cue to remember them."""

    def __init__(self, word_s: float) -> None:
        self.cue = asyncio.Event()
        self._word_s = word_s

    async def __call__(self, prompt: Prompt) -> Turn:
        if prompt.text == WRITE and prompt.step == 0:
            return self._say(
                "Every fourth year is one. Here it is, with three cases.", _proposal(_FIRST, _OWN)
            )
        if prompt.text == WRITE and prompt.step == 1:
            await self.cue.wait()
            return self._say(
                "A case that I cannot see failed. I forgot the centuries: they leap only every 400 years.",
                _proposal(_SECOND, _OWN | {1800: False}),
            )
        if prompt.text == WRITE:
            return self._say("`leap_year` passed. It is a draft here until an operator promotes it.")
        if prompt.text == USE and prompt.step == 0:
            return self._say("There is a tool for that.", Call("leap_year", {"year": 2100}))
        if prompt.text == USE:
            answer = prompt.results[0].content
            return self._say(
                "No. 2100 is a century that 400 does not divide." if answer == "false" else answer
            )
        return self._say("I am only the tour's script. To talk to a real model, run `agentevolver onboard`.")

    def _say(self, text: str, *calls: Call) -> Turn:
        return Turn(text, calls, chunks=len(text.split()), interval_s=self._word_s, usage=Usage())


def _proposal(source: str, answers: dict[int, bool]) -> Call:
    return Call("propose_tool", {"name": "leap_year", "source": source, "cases": cases(answers)})
