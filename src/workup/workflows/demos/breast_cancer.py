"""scikit-learn's copy of the Wisconsin breast cancer data, with made-up prices."""

import pandas as pd
from sklearn.datasets import load_breast_cancer

# Ten properties of the cell nuclei. Of the three figures for each, the demo uses the worst value.
PRICES = {
    "radius": 10,
    "texture": 8,
    "perimeter": 12,
    "area": 12,
    "smoothness": 8,
    "compactness": 15,
    "concavity": 20,
    "concave_points": 20,
    "symmetry": 10,
    "fractal_dimension": 25,
}


def prices() -> pd.DataFrame:
    return pd.DataFrame(PRICES.items(), columns=["test", "cost"])


def cases(target: str) -> pd.DataFrame:
    data = load_breast_cancer(as_frame=True)
    results = {name: data.data[f"worst {name}".replace("_", " ")] for name in PRICES}
    return pd.DataFrame(results | {target: data.target_names[data.target]})
