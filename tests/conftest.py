"""What every test can count on."""

from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}" for name in ("examples", "gateway", "lanes", "register", "shared_work")
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
