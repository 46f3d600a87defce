"""Parameters that live in the MuJoCo model, one module for each kind."""
