"""PyTorch recipes for the built-in weights. Never needed to build or run unbraid."""
