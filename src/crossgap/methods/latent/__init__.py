"""Implicit multitask RL (Yamamori and Morimoto): generate, select, then search a latent."""
