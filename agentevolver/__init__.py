"""AgentEvolver: an agent runtime whose agents write their own capabilities."""
