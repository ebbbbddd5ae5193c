"""Writing a working example of a component, a plugin or a module."""
