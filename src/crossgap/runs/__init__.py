"""Run folders: their format, writing them safely and opening them."""
