"""Reading the code in the manual, so that tests can run it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def code_blocks(path, language="python"):
    """Return the fenced blocks of one language from a page, whose path is relative to the checkout."""
    text = (ROOT / path).read_text(encoding="utf-8")
    blocks = [match[2] for match in re.finditer(rf"^(`{{3,}}){language}\n(.*?)^\1$", text, re.M | re.S)]
    assert blocks, f"{path} has no {language} block"
    return blocks
