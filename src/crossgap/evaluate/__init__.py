"""Rolling policies out, and the paper's metrics."""
