"""Tools, skills, agents and environments as components."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .contradictions import find_contradictions as find_contradictions
    from .default.tool.cases import without_labels as without_labels
    from .http_cases import answers_of as answers_of
    from .http_cases import as_case_keys as as_case_keys
    from .http_cases import check_http as check_http
    from .http_cases import held_back as held_back
    from .runner import ToolRunner as ToolRunner
    from .source import read_block as read_block
    from .types import Families as Families
else:
    __getattr__ = lazy_exports(__name__)
