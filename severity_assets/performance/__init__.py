"""From out-of-fold probabilities to figures, intervals and decisions."""
