"""How often the gate is wrong. docs/gate-accuracy.md gives the method and the figures."""
