"""Reproduce what coding agents get wrong after compaction, and check their claims against the disk."""

__version__ = "0.1.0"
