"""Handing the manual's code to tests, in a form that shows whether they ran it."""

import hashlib
import os
import re
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
MARKS = Path(tempfile.gettempdir(), f"agentevolver-examples-{os.urandom(8).hex()}")

# Sandboxed code cannot reach MARKS. It leaves its mark where it works, or else prints it.
_LEAVE_MARK = """
for _mark in {places!r}:
    try:
        open(_mark, "w").close()
        break
    except OSError:
        pass
else:
    print(_mark)
"""


def written_blocks(path, language):
    """Return a page's fenced blocks of one language, exactly as it shows them."""
    text = (ROOT / path).read_text(encoding="utf-8")
    return [match[2] for match in re.finditer(rf"^(`{{3,}}){language}\n(.*?)^\1$", text, re.M | re.S)]


def mark_of(block):
    return f".ran-{hashlib.sha256(block.encode()).hexdigest()[:16]}"


def code_blocks(path, language="python"):
    """Return the blocks of one language from a page, whose path is relative to the checkout.

    Each Python block gains a last statement, which leaves an empty file if the block runs to its end.
    examples.py looks for that file.
    """
    blocks = written_blocks(path, language)
    assert blocks, f"{path} has no {language} block"
    if language != "python":
        return blocks
    return [each + _LEAVE_MARK.format(places=(str(MARKS / mark_of(each)), mark_of(each))) for each in blocks]
