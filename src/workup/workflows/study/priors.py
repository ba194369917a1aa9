"""From what a researcher states to a prior for each class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workup.errors import InputError
from workup.study import Study, flat_prior, shares_prior, table_prior
from workup.study.bins import Bins
from workup.study.priors.logic import read_rules, rule_lines
from workup.study.priors.networks import Network
from workup.study.priors.pathways import prior_from_lines
from workup.study.settings import Choices, as_alpha, bin_count
from workup.study.study import design_of
from workup.study.tables import specimens_in
from workup.workflows.options import PathwayOptions


class Knowledge:
    """Gathers what is stated. A class takes its prior from one source."""

    def __init__(self, classes: Choices, columns: dict[str, Any], n_bins: int, worth: Any) -> None:
        self.classes, self._columns = classes, columns
        self._n_bins = Bins.of(columns).count if columns else bin_count(n_bins)
        self._worth = (
            classes.given(worth, "--worth")
            if isinstance(worth, dict)
            else dict.fromkeys(range(len(classes)), worth)
        )
        self._priors: dict[int, Any] = {}

    def take_counts(self, counts: Mapping[str, list[float]]) -> None:
        for label, row in self.classes.given(counts, "--prior").items():
            self._take(label, row if len(row) != 1 else row[0])

    def take_guesses(self, guesses: Mapping[str, float]) -> None:
        by_class: dict[int, dict[str, dict[str, float]]] = {}
        columns = self._columns or {"bin": list(range(self._n_bins))}
        bins = Bins.of(columns)
        for key, share in guesses.items():
            if key.count(":") >= 2 and key not in self.classes.texts:
                label, name, level = key.split(":", 2)
                name = bins.names.texts[bins.names.index(name)]
            elif bins.shape == (2,):
                label, name, level = key, bins.names.texts[0], bins.columns[0].levels.texts[1]
            else:
                raise InputError(f"--guess {key}: write CLASS:COLUMN:LEVEL=SHARE.")
            by_class.setdefault(self.classes.index(label), {}).setdefault(name, {})[level] = share
        for index, shares in by_class.items():
            if self._worth.get(index) is None:
                raise InputError(
                    f"Say with --worth how many cases the guess for {self.classes.texts[index]!r} "
                    "is worth, as in --worth 10."
                )
            self._take(index, shares_prior(shares, self._worth[index], columns))

    def take_pathways(self, stated: PathwayOptions) -> None:
        if (stated.off or stated.on) and stated.network is None:
            raise InputError("--off and --on need --network.")
        if stated.network is None and not stated.statements:
            return
        genes = list(stated.genes)
        if not genes or genes != list(self._columns):
            raise InputError("A pathway prior needs --genes, and takes no other columns.")
        network = None if stated.network is None else Network.read(stated.network)
        off, on = self.classes.given(stated.off, "--off"), self.classes.given(stated.on, "--on")
        paths = self.classes.given(stated.statements, "--statements")
        for label in range(len(self.classes)):
            lines: list[tuple[str, str]] = []
            if label in paths:
                lines += rule_lines(read_rules(paths[label]), paths[label])
            elif network is None or label in self._priors:
                continue
            if network is not None:
                mutant = network.mutant(off.get(label, []), on.get(label, []))
                lines += [(line, str(stated.network)) for line in mutant.statements(genes)]
            self._take(label, prior_from_lines(genes, lines, stated.trust, self._worth.get(label)))

    def priors(self) -> dict[str, Any]:
        rows = [
            self._priors.get(label, flat_prior(self._n_bins, self._worth.get(label)))
            for label in range(len(self.classes))
        ]
        stated = dict(zip(self.classes.values, rows, strict=True))
        return self.classes.keyed(as_alpha(self.classes, stated, self._n_bins))

    def with_earlier(
        self, priors: dict[str, Any], table: Any, target: str, discount: float
    ) -> dict[str, Any]:
        design = design_of(Study(priors, columns=self._columns or None, guard=False))
        tally = design.tally(specimens_in(table, target, design, 1, "chosen"))
        return {
            label: table_prior(counts, discount, base=priors[label])
            for label, counts in design.classes.keyed(tally).items()
        }

    def _take(self, label: int, prior: Any) -> None:
        if label in self._priors:
            raise InputError(
                f"{self.classes.texts[label]!r} has two priors. "
                "Give it one of --prior, --guess and --statements."
            )
        self._priors[label] = prior


def losses(classes: Choices, given: dict[str, float]) -> Any:
    """A loss for one mistake overrides the loss for every mistake about that truth."""
    matrix = 1 - np.eye(len(classes))
    mistakes = {key: loss for key, loss in given.items() if ":" in key and key not in classes.texts}
    for truth in given.keys() - mistakes.keys():
        matrix[classes.index(truth)] *= given[truth]
    for key, loss in mistakes.items():
        truth, _, decision = key.partition(":")
        matrix[classes.index(truth), classes.index(decision)] = loss
    return matrix
