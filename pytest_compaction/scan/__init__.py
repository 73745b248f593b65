"""Finds the failures that trials reproduce in the transcripts that people already have."""
