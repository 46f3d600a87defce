"""Comparing regimes and methods by how well they transfer."""
