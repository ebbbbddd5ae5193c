"""OpenTelemetry traces of tasks, calls and model requests."""
