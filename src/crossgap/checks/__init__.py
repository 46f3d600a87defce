"""Finding parameters that do nothing, and values that destabilise a task."""
