"""Tools as a kind of component."""
