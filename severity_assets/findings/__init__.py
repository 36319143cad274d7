"""Answers to the analyst's questions: which factors, which collisions, and where."""
