"""The evaluation as people read it: sentences, charts, the page and exports."""
