"""Setting up and looking after a home - the commands onboard, doctor and backup."""
