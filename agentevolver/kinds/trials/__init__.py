"""Judging instructions by their effect: what skills and agents share."""
