"""Running trials on a robot, safely. Imports neither JAX nor MuJoCo, except for `simulated`."""
