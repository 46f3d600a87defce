"""Ways for a policy to cope with what it cannot see."""
