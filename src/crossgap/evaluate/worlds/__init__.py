"""Target worlds: simulators that differ from the training one in ways that no regime draws."""
