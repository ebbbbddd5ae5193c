"""Whether learning pays, with a real model."""
