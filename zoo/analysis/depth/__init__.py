"""Pure functions from plain and residual networks, and their studies, to the results plotted."""
