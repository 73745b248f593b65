"""Runs a bundle's trial again. The bundle is a stranger's, so `trust` decides what it may choose."""
