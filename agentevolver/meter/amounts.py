"""Writing an amount of money for a person."""


def dollars(usd: float) -> str:
    """One request can cost far less than a cent, so a small amount has more places."""
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"
