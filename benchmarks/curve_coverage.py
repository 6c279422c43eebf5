"""How often the 95 % intervals of a line hold the truth, on synthetic tables whose rows come in groups.

python benchmarks/curve_coverage.py
Half of the variance of the input, and half of that of the error, lies between the groups.
"""

import numpy as np

from geoml.models.base import Sample
from geoml.models.curves.kind import KIND
from geoml.optimizers.settings import OptimizerSettings

TABLES = 1000
SLOPE = 2.0
AT = np.array([[1.0]])  # where the bands are read
SIZES = {
    "5 of 10 rows": [10] * 5,
    "10 of 10 rows": [10] * 10,
    "30 of 5 rows": [5] * 30,
    "5 of 3 to 48 rows": [3, 6, 12, 24, 48],
    "9 of 4 rows and 1 of 60": [4] * 9 + [60],
    "18 of 3 rows and 2 of 50": [3] * 18 + [50] * 2,
}


def draw(sizes: list[int], rng: np.random.Generator) -> Sample:
    groups = np.arange(len(sizes)).repeat(sizes)
    x, error = rng.standard_normal((2, len(sizes)))[:, groups] + rng.standard_normal((2, len(groups)))
    return Sample(
        X=x[:, None],
        y=SLOPE * x + error,
        names=("x",),
        levels=(None,),
        target="y",
        blocks=groups,
        grouped=True,
        rows=np.arange(len(groups)),
        whole=True,
        seed=0,
        optimizer=OptimizerSettings(),
    )


def trial(sizes: list[int], rng: np.random.Generator) -> list[bool]:
    """Whether the slope, the line, and a result of a new group each lie in their interval."""
    fit = KIND.fit([KIND.Params(formula="linear")], [draw(sizes, rng)])[0][0]
    slope = fit.tables["coefficients"][0]
    confidence, prediction = fit.linearised.bands(AT, fit.predictor.predict(AT), 0.95)
    line = SLOPE * AT.item()
    new = line + rng.standard_normal(2).sum()
    return [
        slope["lower"] <= SLOPE <= slope["upper"],
        confidence[0, 0] <= line <= confidence[1, 0],
        prediction[0, 0] <= new <= prediction[1, 0],
    ]


def main() -> None:
    print("| Groups | Slope | Confidence band | Prediction band |\n|---|---|---|---|")
    for name, sizes in SIZES.items():
        rng = np.random.default_rng(sizes)
        held = np.mean([trial(sizes, rng) for _ in range(TABLES)], axis=0)
        print(f"| {name} | " + " | ".join(f"{100 * share:.1f} %" for share in held) + " |")


if __name__ == "__main__":
    main()
