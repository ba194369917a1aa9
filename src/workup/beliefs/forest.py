"""Random trees as a mixture: every (leaf, class) is a component."""

import numpy as np

from workup._utils.arrays import Array, Ints
from workup.beliefs.mixture import Mixture
from workup.beliefs.smoothing import Smoother, count, kernels
from workup.beliefs.training import TrainingSet

# A step takes time in proportion to components x columns. A tree of many cases has many components
# and is steady, so fewer such trees will do.
_MAX_TREES, _MIN_TREES, _MAX_COMPONENTS, _TREES_TIMES_COLUMNS = 24, 8, 1000, 3000
_JUDGING_TREES = 6
_GROWING_SHARE = 0.6
_MAX_GROWING_CASES = 20_000


def fit_forest(training: TrainingSet) -> Mixture:
    binning, truth, n_classes = training.binning, training.truth, training.n_classes
    rng = np.random.default_rng(training.settings.seed)
    bins = training.bins

    blurs = kernels(binning)
    by_class = count(bins, truth, n_classes)
    overall = np.broadcast_to(binning.bin_shares[:, None, :], by_class.shape)
    class_smoother = Smoother.choose(blurs, by_class, by_class, overall)
    class_histograms = class_smoother.histograms(by_class, overall)

    def grow() -> tuple[Ints, Ints, Ints]:
        """Each case's component, each component's class, and the cases that did not grow it."""
        order = rng.permutation(len(truth))
        size = min(max(1, round(_GROWING_SHARE * len(truth))), _MAX_GROWING_CASES)
        leaves = _leaves(training.filled, truth, order[:size], rng)
        cells = leaves * n_classes + truth
        present = np.bincount(cells) > 0
        return (np.cumsum(present) - 1)[cells], np.flatnonzero(present) % n_classes, order[size:]

    trees = [grow() for _ in range(_JUDGING_TREES)]
    counts, judges = [], []
    for components, classes, unseen in trees:
        counts.append(count(bins, components, len(classes)))
        judges.append(count(bins[unseen], components[unseen], len(classes)))
    parents = class_smoother.left_out(by_class, overall)[:, np.concatenate([t[1] for t in trees])]
    smoother = Smoother.choose(blurs, np.hstack(counts), np.hstack(judges), parents)

    # A class that is absent from these cases still needs a component: its overall histogram.
    priors: list[Array] = [np.full(n_classes, 1e-3)]
    all_classes: list[Ints] = [np.arange(n_classes)]
    tables = [class_histograms.transpose(1, 0, 2)[:, binning.used].astype(np.float32)]
    affordable = min(_TREES_TIMES_COLUMNS // len(binning), _MAX_COMPONENTS // len(trees[0][1]))
    for index in range(np.clip(affordable, _MIN_TREES, _MAX_TREES)):
        components, classes, _ = trees[index] if index < len(trees) else grow()
        tally = counts[index] if index < len(trees) else count(bins, components, len(classes))
        histograms = smoother.histograms(tally, class_histograms[:, classes])
        tables.append(histograms.transpose(1, 0, 2)[:, binning.used].astype(np.float32))
        priors.append(np.bincount(components))
        all_classes.append(classes)
    classes, prior = np.concatenate(all_classes), np.concatenate(priors)
    prior *= (training.shares / np.bincount(classes, prior))[classes]
    return Mixture.of(binning, prior, classes, np.vstack(tables))


def _leaves(levels: Ints, truth: Ints, growers: Ints, rng: np.random.Generator) -> Ints:
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and only fitting needs it

    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_features="sqrt",
        max_leaf_nodes=int(np.clip(np.sqrt(len(truth)), 8, 64)),
        min_samples_leaf=int(np.clip(len(growers) // 12, 1, 8)),
        random_state=rng.integers(2**31),
    ).fit(levels[growers].astype(np.float32), truth[growers], check_input=False)
    blocks = np.array_split(levels, 1 + len(levels) // 20_000)
    return np.concatenate([tree.tree_.apply(block.astype(np.float32)) for block in blocks])
