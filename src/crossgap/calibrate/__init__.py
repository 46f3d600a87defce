"""Fitting a simulator to a robot's logs, and measuring the gap that remains."""
