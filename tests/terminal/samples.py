"""A small tool, for the tests that need one to propose."""

DOUBLE = {
    "name": "double",
    "source": 'def double(n: int) -> int:\n    """Return twice a number."""\n    return n * 2\n',
    "cases": [{"arguments": {"n": n}, "expect": n * 2} for n in (1, 2, 3)],
}
KEY = {"kind": "tool", "name": "double"}
