"""Work that every test would otherwise repeat."""

import gc
import os

import pytest

from agentevolver.sandbox.probe import probe

ALWAYS_PROBED = {"broker", "operations", "sandbox", "trust"}
_gaps = {}


def pytest_collection_finish():
    """What has been imported stays, so no garbage collection needs to walk it again."""
    gc.freeze()


async def _probe_once(settings):
    key = (settings.level, settings.checks_syscalls, os.environ.get("PATH"))
    if key not in _gaps:
        _gaps[key] = await probe(settings)
    return _gaps[key]


@pytest.fixture(autouse=True)
def _share_the_sandboxs_probe(request):
    """Each start of a runtime probes the machine in a new interpreter. Quick tests of other things share one.

    What they run is confined as ever.
    """
    if request.path.parent.name in ALWAYS_PROBED or request.node.get_closest_marker("slow"):
        yield
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agentevolver.sandbox.server.probe", _probe_once)
        yield
