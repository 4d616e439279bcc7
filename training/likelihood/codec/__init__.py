"""The lossless codec. Its arithmetic is exact, so a file decodes on every runtime and processor."""
