"""Networks that compare plain and residual architectures."""
