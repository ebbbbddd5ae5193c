"""A tour of evolution that needs no key."""
