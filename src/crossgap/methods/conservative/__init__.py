"""A memoryless policy that must work under every draw of the regime."""
