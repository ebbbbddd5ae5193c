"""The checks of `agentevolver doctor`."""
