"""The peers' side of ../curve_optimizers.py: python curve_optimizers.py pygmo|mealpy TABLE REPEATS.

Each gets a lean numpy objective in centred, scaled coordinates, where the problems are easy.
Prints CSV with a row for each repeat, as in geoml's optimizers.csv.
"""

import sys

import numpy as np

BUDGETS = {"pso": (30, 300), "gwo": (20, 500)}
BOX = 3.0


def standardised(values):
    return (values - values.mean()) / values.std()


def objectives(x, y):
    """Formula -> (number of coefficients, RMSE as a function of them)."""
    u, log_u = standardised(x), standardised(np.log(x))
    squared, rows, mean, sd = standardised(u * u), len(y), y.mean(), y.std()
    centred = y - mean

    def rmse(errors):
        return (errors @ errors / rows) ** 0.5

    return {
        "linear": (2, lambda p: rmse(sd * p[0] * u + sd * p[1] - centred)),
        "power": (2, lambda p: rmse((mean + sd * p[0]) * np.exp(p[1] * log_u) - y)),
        "exponential": (2, lambda p: rmse((mean + sd * p[0]) * np.exp(p[1] * u) - y)),
        "quadratic": (3, lambda p: rmse(sd * p[0] * squared + sd * p[1] * u + sd * p[2] - centred)),
        "logarithmic": (2, lambda p: rmse(sd * p[0] * log_u + sd * p[1] - centred)),
    }


def with_pygmo(name, dimensions, objective, seed):
    import pygmo

    class Problem:
        def fitness(self, p):
            return (objective(p),)

        def get_bounds(self):
            return [-BOX] * dimensions, [BOX] * dimensions

    size, rounds = BUDGETS[name]
    algorithm = pygmo.algorithm(getattr(pygmo, name)(gen=rounds, seed=seed))
    population = algorithm.evolve(pygmo.population(Problem(), size, seed=seed))
    return population.problem.get_fevals(), population.champion_f[0]


def with_mealpy(name, dimensions, objective, seed):
    from mealpy import GWO, PSO, FloatVar

    calls = 0

    def counted(p):
        nonlocal calls
        calls += 1
        return objective(p)

    size, rounds = BUDGETS[name]
    model = {"pso": PSO.OriginalPSO, "gwo": GWO.OriginalGWO}[name](epoch=rounds, pop_size=size)
    bounds = FloatVar(lb=[-BOX] * dimensions, ub=[BOX] * dimensions)
    best = model.solve({"obj_func": counted, "bounds": bounds, "minmax": "min", "log_to": None}, seed=seed)
    return calls, best.target.fitness


if __name__ == "__main__":
    peer, table, repeats = sys.argv[1:]
    search = {"pygmo": with_pygmo, "mealpy": with_mealpy}[peer]
    problems = objectives(*np.loadtxt(table, delimiter=",", skiprows=1, unpack=True))
    print("optimizer,problem,evaluations,objective")
    for name in BUDGETS:
        for formula, (dimensions, objective) in problems.items():
            for seed in range(int(repeats)):
                print(name, formula, *search(name, dimensions, objective, seed), sep=",")
