"""Pure functions from models and studies to results. None of them renders anything."""
