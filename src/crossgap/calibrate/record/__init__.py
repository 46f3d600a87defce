"""Recording logs of excitation commands."""
