"""A policy whose LSTM infers what it needs from the observations and actions so far."""
