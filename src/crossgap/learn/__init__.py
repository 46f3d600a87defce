"""Networks, replay, TD3 and the training loop. Only `td3` imports JAX."""
