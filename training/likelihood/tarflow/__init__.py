"""TarFlow: the recipes and the exported entry points."""
