"""Energy-based models: representation collapse, and the methods that prevent it."""
