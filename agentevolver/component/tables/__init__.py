"""All the SQL of this module. Each function runs in its caller's transaction."""
