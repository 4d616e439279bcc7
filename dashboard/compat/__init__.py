"""Patches of third-party libraries. Importing changes nothing: call a module's `apply_patches`."""
