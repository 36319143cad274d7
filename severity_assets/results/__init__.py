"""All that one evaluation found, as the typed document behind metrics.json."""
