"""The HTTP transport. Only `routes` and `stream` import the `http` extra as they load."""
