"""What confined code is given in place of a secret."""

import hashlib


def stand_in(name: str) -> str:
    """Return what confined code holds in place of a secret. It is the same everywhere, and no secret."""
    return f"stand-in-for-{name}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
