"""The checks of `doctor`."""

from .diagnosis import diagnose

__all__ = ["diagnose"]
