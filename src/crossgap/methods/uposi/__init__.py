"""A universal policy, told the dynamics by online system identification (Yu et al., 2017)."""
