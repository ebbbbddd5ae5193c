"""What the server sends on the control socket, after the plan. Reports come back as lines of JSON."""

FORK = b"F"
"""Start a child. Carries two descriptors: its channel and its output."""
WATCH = b"W"
"""The child has work now: begin to measure it."""
STOP = b"S"
SOCKET, SOCKET_IPV6 = b"4", b"6"
"""Send back a new socket, which belongs to the sandbox's network."""

GIT_CONFIG_SAVED = b"saved"
"""The answer, on a socket of its own, to the path of a config. Any other is the reason for refusing."""
MAX_GIT_MESSAGE_BYTES = 4096

CHANNEL_FD = 3
"""Where a child reads requests and writes replies, one line of JSON each."""
PLAN_LENGTH_BYTES = 4
