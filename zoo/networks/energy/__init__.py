"""Energy-based networks: energies over (x, y), autoencoders, JEPA, Hopfield network and RBM."""
