"""The built-in tasks, and loading tasks by name."""
