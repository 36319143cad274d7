"""Dataset descriptions and the synthetic sample: the only place that knows a city's columns."""

DEFAULT_DATASET = "seattle"
SAMPLE_DATASET = "seattle"
"""The dataset whose format the synthetic sample has."""
