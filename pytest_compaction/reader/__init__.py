"""Readers turn an agent's prose into a stance on each subject."""
