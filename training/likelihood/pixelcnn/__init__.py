"""Training and export of the PixelCNNs. Shapes follow `zoo.networks.likelihood.pixelcnn`."""
