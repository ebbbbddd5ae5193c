"""Loopback stand-ins for the services, each written from its API reference."""
