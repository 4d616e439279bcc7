"""Running exported models: backends, batching, input validation and parity checks."""
