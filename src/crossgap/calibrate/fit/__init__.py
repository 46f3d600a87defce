"""Searching for the parameter values that replay the logs best."""
