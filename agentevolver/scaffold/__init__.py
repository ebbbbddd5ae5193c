"""Writing a working example of a component, a plugin, a web application or a module."""
