"""What runs inside the sandbox. Workers import these files, so this one imports nothing."""
