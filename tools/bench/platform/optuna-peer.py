"""Optuna's default TPE on the test functions of search.ts, which sends their bounds."""

import json
import sys
from math import cos, e, exp, pi, sqrt

import optuna

FUNCTIONS = {
    "branin": lambda x: (x[1] - 5.1 * x[0] ** 2 / (4 * pi**2) + 5 * x[0] / pi - 6) ** 2
    + 10 * (1 - 1 / (8 * pi)) * cos(x[0])
    + 9.602113,
    "rosenbrock": lambda x: sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in zip(x, x[1:])),
    "rastrigin": lambda x: sum(10 + v**2 - 10 * cos(2 * pi * v) for v in x),
    "ackley": lambda x: 20
    + e
    - 20 * exp(-0.2 * sqrt(sum(v**2 for v in x) / len(x)))
    - exp(sum(cos(2 * pi * v) for v in x) / len(x)),
    "styblinski-tang": lambda x: sum((v**4 - 16 * v**2 + 5 * v) / 2 + 39.166166 for v in x),
}


def best_regret(name: str, bounds: list[list[float]], trials: int, seed: int) -> float:
    def objective(trial: optuna.Trial) -> float:
        return FUNCTIONS[name]([trial.suggest_float(f"x{i}", *b) for i, b in enumerate(bounds)])

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=trials)
    return study.best_value


optuna.logging.set_verbosity(optuna.logging.ERROR)
task = json.load(sys.stdin)
regrets = {
    name: [best_regret(name, spec["bounds"], task["trials"], seed) for seed in range(task["seeds"])]
    for name, spec in task["functions"].items()
}
json.dump({"version": optuna.__version__, "regrets": regrets}, sys.stdout)
