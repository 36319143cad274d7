"""Atomic folders, locks, checksums and the cache."""
