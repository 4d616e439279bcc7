"""Plain against residual networks on CIFAR-10."""
