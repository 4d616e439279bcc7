"""Pure functions from the energy-based models and their studies to typed results."""
