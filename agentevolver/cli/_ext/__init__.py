"""The commands of `agentevolver ext`. `--help` imports them, so anything heavy is imported on use."""
