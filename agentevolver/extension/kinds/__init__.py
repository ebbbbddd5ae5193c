"""The kinds of component. Sandboxed workers import their handlers from here, so this file stays empty."""
