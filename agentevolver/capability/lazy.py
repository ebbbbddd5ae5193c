"""Optional packages, which are imported on use."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import Unavailable


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import in the block into an `Unavailable` that gives the install command."""
    try:
        yield
    except ImportError as error:
        raise Unavailable(
            f'{feature} needs {error.name or "an extra"}. In your clone, run: pip install ".[{extra}]"'
        ) from None
