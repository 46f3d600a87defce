"""The parts of `time_to_success.py`."""
