"""Evolved tools. Workers import `handler` alone, so nothing is re-exported here."""
