"""The gain from buying fixed numbers of each class, in a study of bins."""

from functools import cache

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup.study.effective_density import NO_GAIN, EffectiveDensity, hit_chances

_SCENARIO_CELLS = 80_000


class BinGains:
    """Gains for one run: exact for two classes, and from seeded scenarios for more."""

    def __init__(self, density: EffectiveDensity, reach: Ints, seed: int) -> None:
        self._density, self._reach, self._seed = density, reach, seed
        self._stream = cache(self._stream_of)

    def __call__(self, counts: Ints) -> float:
        if np.count_nonzero(counts) <= 1:
            label = int(counts.argmax())
            gain = self._density.gains(label, counts[label].reshape(1, 1)).item()
        else:
            gain = self._of_two(counts) if len(counts) == 2 else self._of_many(counts)
        return gain if gain >= NO_GAIN * self._density.loss.max() else 0.0

    def _savings(self, counts: Ints) -> tuple[Floats, list[Floats]]:
        """What each rival decision saves in a bin with no hit, and per hit of each class."""
        density = self._density
        saving, steps = density.margins[..., 0].copy(), []
        for label, ahead in enumerate(counts):
            steps.append(density.leverage(label)[..., 0] / (density.strength[label] + ahead))
            saving -= steps[-1] * ahead * density.means[label, :, 0]
        return saving, steps

    def _of_two(self, counts: Ints) -> float:
        means, strength = self._density.means[..., 0], self._density.strength
        first, second = (
            np.array([chance.copy() for chance in hit_chances(*of_class)])
            for of_class in zip(means, strength, counts, strict=True)
        )
        base, ([first_step], [step]) = self._savings(counts)
        # Count the second class's misses where hits lower the saving, so that it always rises.
        # Its positive part is then a tail sum.
        second = np.where(step < 0, second[::-1], second)
        saving = base + np.minimum(step, 0) * counts[1]
        saving = saving + first_step * np.arange(len(first))[:, None]
        moments = np.stack([second, second * np.arange(len(second))[:, None]])
        tails = np.pad(moments[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1), (0, 0)))
        start = np.clip(np.floor(-saving / np.maximum(abs(step), 1e-200)) + 1, 0, len(second))
        chance, mean = np.take_along_axis(tails, start.astype(np.intp)[None], 1)
        return float((first * (saving * chance + abs(step) * mean)).sum())

    def _of_many(self, counts: Ints) -> float:
        base, steps = self._savings(counts)
        n_bins = base.shape[1]
        n_scenarios = int(np.clip(_SCENARIO_CELLS // base.size, 16, 4000))
        saving = base[:, None].repeat(n_scenarios, 1)
        for label in np.flatnonzero(counts).tolist():
            cells = self._stream(label, n_scenarios)[: counts[label]].ravel()
            hits = np.bincount(cells, minlength=n_scenarios * n_bins).reshape(-1, n_bins)
            saving += steps[label][:, None] * hits
        return float(np.maximum(saving.max(axis=0), 0).sum() / n_scenarios)

    def _stream_of(self, label: int, n_scenarios: int) -> Ints:
        """(specimens, scenarios): cells of a (scenarios, bins) table. Every split shares them."""
        rng = np.random.default_rng([self._seed, label])
        alpha = self._density.means[label, :, 0] * self._density.strength[label]
        edges = rng.dirichlet(alpha, n_scenarios).cumsum(axis=1)[:, :-1]
        bins = [row.searchsorted(rng.random(self._reach[label]), "right") for row in edges]
        return np.asarray(np.array(bins).T + len(alpha) * np.arange(n_scenarios))
