"""Proposing and reviewing components."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .cli.component import Component as Component
    from .cli.evidence import render_checks as render_checks
    from .cli.evidence import render_review as render_review
    from .cli.evidence import title_of as title_of
    from .folder import component_folders as component_folders
    from .folder import read_bundle as read_bundle
    from .folder import write_folder as write_folder
    from .intake import Intake as Intake
    from .repair import PreparedTask as PreparedTask
    from .repair import plan_repair as plan_repair
    from .requests import OpenRequests as OpenRequests
    from .results import ComponentPage as ComponentPage
    from .results import EvolvedToolEntry as EvolvedToolEntry
    from .results import EvolvedToolPage as EvolvedToolPage
    from .results import Inbox as Inbox
    from .results import LiveVersion as LiveVersion
    from .results import RolledBack as RolledBack
    from .results import VersionSource as VersionSource
    from .types import FIGURES as FIGURES
    from .types import Effort as Effort
    from .types import Payoff as Payoff
    from .types import Payoffs as Payoffs
    from .types import VersionReview as VersionReview
    from .watcher import ComponentFolder as ComponentFolder
else:
    __getattr__ = lazy_exports(__name__)
