"""Loopback stand-ins for the services, each of which names the API reference that it imitates."""
