"""A joint-embedding predictive architecture (JEPA), with and without collapse prevention."""
