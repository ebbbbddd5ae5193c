"""Limits on the YAML that users and agents write. Import it only when there is some to read."""

from typing import Any

from yaml.scanner import Scanner

MAX_DEPTH = 32


class ShallowBrackets(Scanner):
    """Makes a loader raise `RecursionError` at deep brackets, whose cost grows with the depth's square."""

    def fetch_flow_collection_start(self, TokenClass: Any) -> None:
        if self.flow_level >= MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(TokenClass)
