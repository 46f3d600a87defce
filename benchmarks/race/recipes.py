"""SBX set-ups, and the fastest that `tune_peers.py` found for each case.

They take over all of crossgap's settings that SBX has an option for.
"""

_SMALL = {"net_arch": [64, 64]}
_NORMALISED = _SMALL | {"layer_norm": True}
_OFF_POLICY = {
    "simulations": 64,
    "policy": _NORMALISED,
    "bonus": 0.2,
    "learning_starts": 4096,
    "learning_rate": 3e-3,
    "batch_size": 128,
    "tau": 0.03,
    "n_steps": 3,
    "train_freq": 8,
    "gradient_steps": 128,
}
_TD3 = _OFF_POLICY | {
    "algorithm": "TD3",
    "noise": [[0.05, 0.7], 0.85],
    "target_policy_noise": 0.1,
    "target_noise_clip": 0.3,
}
_SAC = _OFF_POLICY | {"algorithm": "SAC", "ent_coef": "auto_0.01", "policy_delay": 2}
_SMOOTH = {"noise": [[0, 0.6], 0.85]}

_CALM_TD3 = _TD3 | {"learning_rate": 1e-3, "qf_learning_rate": 3e-3}
_LEAN = {"batch_size": 256, "gradient_steps": 64, "tau": 0.05}

RECIPES = {
    "td3": _CALM_TD3,
    "td3-lean": _CALM_TD3 | _LEAN,
    "td3-dense": _CALM_TD3 | {"gradient_steps": 224},
    "td3-fast-actor": _TD3,
    "td3-plain": _TD3
    | {"simulations": 32, "policy": _SMALL, "noise": [[0.05, 0.6], 0], "learning_rate": 1e-3}
    | {"batch_size": 256, "gradient_steps": 32},
    "sac": _SAC,
    "sac-smooth": _SAC | _SMOOTH,
    "sac-lean": _SAC | _SMOOTH | _LEAN,
    "tqc": _SAC | _SMOOTH | {"algorithm": "TQC", "policy": _NORMALISED | {"n_quantiles": 10}},
    "ppo": {
        "algorithm": "PPO",
        "simulations": 128,
        "policy": _SMALL | {"log_std_init": -0.5},
        "bonus": 0.2,
        "n_steps": 16,
        "batch_size": 256,
        "n_epochs": 10,
        "learning_rate": 2e-3,
        "gae_lambda": 0.9,
    },
}

FASTEST = {
    ("push", "dr"): "td3-lean",
    ("slide", "rfi"): "td3-dense",
    ("swing-up", "dr"): "td3-fast-actor",
}  # "td3" for every other case


def best_recipe(task, regime):
    return RECIPES[FASTEST.get((task, regime), "td3")]
