"""Builds the dashboard into the wheel, so that running it needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DashboardHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In an editable install `make` builds it, and `npm run dev` does without.
        if version == "editable":
            return
        root = Path(self.root)
        npm = shutil.which("npm")
        if npm is None:
            if not (root / "agentevolver/gateway/static/index.html").exists():
                self.app.display_warning(
                    "Node.js was not found, so this install has no dashboard. Everything else works. "
                    "Install Node.js 20.19 or later and install again to get it."
                )
            return
        if not (root / "frontend/node_modules").is_dir():
            subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=root / "frontend", check=True)
        subprocess.run([npm, "run", "build"], cwd=root / "frontend", check=True)
