"""Pure functions from likelihood models and their studies to the results that the views plot."""
