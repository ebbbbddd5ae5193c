"""What the sandbox worker that searches files loads, once, before it forks for each search."""

from agentevolver.config import detect_encoding

from .search import grep

__all__ = ["grep"]

detect_encoding("café".encode())  # chardet reads its tables on first use.
