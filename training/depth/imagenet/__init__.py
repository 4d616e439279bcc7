"""Importing and fine-tuning the ImageNet ResNets."""
