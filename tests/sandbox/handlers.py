"""Handlers that the sandbox tests run confined."""

STATE = {}


def run(source):
    """Run the request as Python and answer with its `result`."""
    names = {"state": STATE}
    exec(source, names)
    return names.get("result")
