"""The built-in environments."""

from .python import PythonEnvironment

__all__ = ["PythonEnvironment"]
