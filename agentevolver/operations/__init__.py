"""Looking after a home - the commands doctor and backup."""
