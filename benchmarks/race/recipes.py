"""The SBX set-ups that were tried, and the fastest one for each case."""

_SMALL = {"net_arch": [64, 64]}
_NORMALISED = _SMALL | {"layer_norm": True}
_OFF_POLICY = {
    "simulations": 32,
    "policy": _NORMALISED,
    "learning_starts": 2048,
    "learning_rate": 3e-3,
    "batch_size": 128,
    "tau": 0.03,
    "n_steps": 4,
    "train_freq": 8,
    "gradient_steps": 100,
}
_TD3 = _OFF_POLICY | {
    "algorithm": "TD3",
    "noise": [[0.1, 0.8], 0.8],
    "target_policy_noise": 0.1,
    "target_noise_clip": 0.3,
}
_SAC = _OFF_POLICY | {"algorithm": "SAC", "ent_coef": "auto_0.01", "policy_delay": 2}

RECIPES = {
    "td3-plain": _TD3
    | {"policy": _SMALL, "noise": [[0.05, 0.6], 0], "learning_rate": 1e-3, "n_steps": 3}
    | {"batch_size": 256, "gradient_steps": 32},
    "td3": _TD3,
    "td3-slow-actor": _TD3 | {"learning_rate": 5e-4, "qf_learning_rate": 3e-3},
    "td3-fewer-updates": _TD3
    | {"learning_rate": 1e-3, "qf_learning_rate": 3e-3, "gradient_steps": 48},
    "sac": _SAC,
    "sac-smooth": _SAC | {"noise": [[0, 0.6], 0.8], "gradient_steps": 64},
    "tqc": _SAC
    | {"algorithm": "TQC", "policy": _NORMALISED | {"n_quantiles": 10}, "gradient_steps": 64},
    "ppo": {
        "algorithm": "PPO",
        "simulations": 128,
        "policy": _SMALL | {"log_std_init": -0.5},
        "n_steps": 16,
        "batch_size": 256,
        "n_epochs": 10,
        "learning_rate": 2e-3,
        "gae_lambda": 0.9,
    },
}

FASTEST = {}


def best_recipe(task, regime):
    return RECIPES[FASTEST.get((task, regime), "td3")]
