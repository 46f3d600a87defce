"""Environment probing interaction (Zhou, Pinto and Gupta, 2019): probe, embed, then act."""
