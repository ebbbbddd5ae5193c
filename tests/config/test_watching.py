import asyncio
from contextlib import aclosing

from agentevolver.config import watch


async def test_a_folder_that_does_not_exist_yet_is_watched_to_any_depth(tmp_path):
    skills = tmp_path / "home" / "skills"
    file = skills / "brew" / "SKILL.md"

    async with asyncio.timeout(30), aclosing(watch([skills])) as changes:
        assert await anext(changes, "ended") is None
        file.parent.mkdir(parents=True)
        assert await anext(changes, "ended") is None
        file.write_text("later")
        assert await anext(changes, "ended") is None
