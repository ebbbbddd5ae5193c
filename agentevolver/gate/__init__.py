"""The checks that a version must pass, and what follows from its verdict."""

from typing import TYPE_CHECKING

from agentevolver.discovery import lazy_exports

if TYPE_CHECKING:
    from .briefs import request_behind as request_behind
    from .cases import MAX_CASES as MAX_CASES
    from .cases import MAX_CASES_BYTES as MAX_CASES_BYTES
    from .cases import naming_case as naming_case
    from .cases import parse_cases as parse_cases
    from .checks import MIN_OWN_CASES as MIN_OWN_CASES
    from .checks import verdict_of as verdict_of
    from .differences import with_differences as with_differences
    from .later import LaterChecks as LaterChecks
    from .neighbours import Neighbours as Neighbours
    from .opinions import Comparison as Comparison
    from .opinions import Opinion as Opinion
    from .opinions import Probe as Probe
    from .privacy import without_private as without_private
    from .replays import unreplayed_calls as unreplayed_calls
    from .rulings import Rulings as Rulings
    from .server import Gate as Gate
    from .tries import tries_left as tries_left
    from .types import Bench as Bench
    from .types import Candidate as Candidate
    from .types import Family as Family
    from .types import Panel as Panel
    from .types import Viewpoint as Viewpoint
    from .verdicts import Verdicts as Verdicts
    from .verdicts import make_draft as make_draft
    from .verifier import Verifier as Verifier
else:
    __getattr__ = lazy_exports(__name__)
