"""What every test can count on."""

import os

from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}" for name in ("examples", "gateway", "lanes", "register", "shared_work")
]

# It is random and looks like a credential, so a stream would hold back a last character that it starts with.
os.environ.pop("PYTEST_XDIST_TESTRUNUID", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
