"""A simulated robot that runs in real time, in a process of its own."""
