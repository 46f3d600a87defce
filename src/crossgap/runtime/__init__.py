"""Code that also runs on a robot's computer. It imports neither JAX nor MuJoCo."""
