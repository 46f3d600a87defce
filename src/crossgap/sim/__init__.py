"""The batched simulator: tasks, parameters, regimes, sensing and actuation."""
