"""Heading a thrown ball to a goal with a planar monopod."""
