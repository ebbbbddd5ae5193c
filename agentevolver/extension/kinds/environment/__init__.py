"""Evolved environments. Sandboxed workers import `handler` from here, so this file stays empty."""
