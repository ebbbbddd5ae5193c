"""The commands for settings, secrets and the default model."""
