"""People's tokens: letting them in, and shutting them out."""
