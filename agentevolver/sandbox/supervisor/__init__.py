"""The process that stands between the server and confined code.

It is started with `python -I -S` and imported by this folder's name alone, so it uses only the standard
library. It forks each child, watches its descendants, and ends them all when the child exits, when it is told
to, or when the server's end of the control socket closes, which even `kill -9` cannot prevent.
"""
