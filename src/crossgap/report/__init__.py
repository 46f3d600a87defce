"""Plots, animations, video and the HTML report."""
