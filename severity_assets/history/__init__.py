"""Evaluations on disk: their history, the gate, and the model in use."""
