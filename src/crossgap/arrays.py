"""Array type aliases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ids = NDArray[np.intp]
"""Sorted, distinct indices of simulations in a batch."""
