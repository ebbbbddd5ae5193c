"""The model's lines, which are all that the tour scripts, and the files that it is given."""

import asyncio

from agentevolver.model import Call, Prompt, Turn, Usage

CHORES = {
    "january": "Total the sales by region in january.csv.",
    "february": "Add up each region's sales in february.csv.",
    "march": "march.csv is in. Regional totals, please.",
}
SALES = {
    "january": "region,amount\nnorth,120\nsouth,80\nnorth,45\n",
    "february": "region,amount\neast,70\nsouth,95\neast,30\n",
    "march": 'region,amount\nwest,"1,200"\nnorth,60\n',
    "april": 'region,amount\nsouth,"2,050"\nwest,310\nsouth,40\n',
}

_SCRIPT = """\
import csv
totals = {{}}
for row in csv.DictReader(open("{month}.csv")):
    totals[row["region"]] = totals.get(row["region"], 0) + int(row["amount"].replace(",", ""))
with open("{month}-totals.txt", "w") as file:
    file.writelines(f"{{region}} {{total}}\\n" for region, total in sorted(totals.items()))
print(totals)
"""
_FIRST = '''\
import csv

def region_totals(path: str, out: str) -> dict[str, int]:
    """Total a CSV file's sales by region, and write the totals to a file."""
    totals = {}
    for row in csv.DictReader(open(path)):
        amount = int(row["amount"]) if row["amount"].isdigit() else 0
        totals[row["region"]] = totals.get(row["region"], 0) + amount
    with open(out, "w") as file:
        file.writelines(f"{region} {total}\\n" for region, total in sorted(totals.items()))
    return totals
'''
_SECOND = _FIRST.replace('"]) if row["amount"].isdigit() else 0', '"].replace(",", ""))')


class ScriptedAuthor:
    """Plays a model whose first tool skips amounts such as 1,200. Each proposal waits for a cue."""

    def __init__(self, word_s: float) -> None:
        self.cues = (asyncio.Event(), asyncio.Event())
        self._word_s = word_s

    async def __call__(self, prompt: Prompt) -> Turn:
        if month := next((each for each, request in CHORES.items() if request == prompt.text), None):
            if prompt.step:
                return self._say(f"The totals are in {month}-totals.txt.")
            return self._say("", Call("python_run", {"code": _SCRIPT.format(month=month)}))
        if "## Run 1" not in prompt.text:
            return self._say("I am only the tour's script. For a real model, run `agentevolver onboard`.")
        if prompt.step >= len(self.cues):
            return self._say("`region_totals` passed. It is a draft here until an operator promotes it.")
        await self.cues[prompt.step].wait()
        if prompt.step == 0:
            return self._say("Here is the tool, with the two runs as its cases.", _proposal(_FIRST))
        return self._say(
            "It differs on the run that I cannot see. The scripts allowed for commas, and I did not.",
            _proposal(_SECOND),
        )

    def _say(self, text: str, *calls: Call) -> Turn:
        return Turn(text, calls, chunks=len(text.split()) or 1, interval_s=self._word_s, usage=Usage())


def _proposal(source: str) -> Call:
    arguments = {"path": "sales.csv", "out": "totals.txt"}
    cases: list[dict[str, object]] = [
        {
            "arguments": arguments,
            "files": {"sales.csv": {"from": f"run-{number}/before/{month}.csv"}},
            "expect_files": {"totals.txt": {"from": f"run-{number}/after/{month}-totals.txt"}},
        }
        for number, month in enumerate(("january", "february"), 1)
    ]
    cases.append({"arguments": arguments, "files": {"sales.csv": "region,amount\n"}, "expect": {}})
    tool = {"name": "region_totals", "source": source, "cases": cases, "mutates": True}
    return Call("propose_tool", tool | {"reason": "The sales were totalled by region three times."})
