"""The `nn.Module` of every model, by topic. Importing a submodule imports torch."""
