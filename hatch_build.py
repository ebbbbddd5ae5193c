"""Builds the dashboard into the wheel and the sdist, so that neither needs Node."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OLDEST_NODE = (20, 19)


class DashboardHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        is_built = (root / "agentevolver/gateway/static/index.html").exists()
        is_sdist = (root / "PKG-INFO").exists()
        # In an editable install `make` builds it, and `npm run dev` does without.
        if version == "editable" or (is_sdist and is_built):
            return
        if npm := _usable_npm():
            if not (root / "frontend/node_modules").is_dir():
                install = [npm, "ci", "--prefer-offline", "--no-audit", "--no-fund"]
                subprocess.run(install, cwd=root / "frontend", check=True)
            subprocess.run([npm, "run", "build"], cwd=root / "frontend", check=True)
        elif not is_built:
            # Installers hide this, so `serve`, `doctor` and the page itself say it again.
            self.app.display_warning("Node.js 20.19 or later was not found, so the dashboard is left out.")


def _usable_npm() -> str | None:
    if not (node := shutil.which("node")):
        return None
    printed = subprocess.run([node, "--version"], capture_output=True, text=True, check=False).stdout
    is_recent = tuple(map(int, re.findall(r"\d+", printed))) >= OLDEST_NODE
    return shutil.which("npm") if is_recent else None
