"""The `crossgap` command. Commands import what they need as they run, so `--help` is instant."""
