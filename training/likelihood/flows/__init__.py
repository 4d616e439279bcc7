"""Training, export and studies of the normalizing flows."""
