"""Studies, which measure across models and seeds, and the generated results page."""
