"""One file for each area of the protocol. Every `Commands` class here is found and served."""
