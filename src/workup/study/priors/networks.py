"""Boolean networks with perturbation: their mutants, steady states and implied statements."""

import os
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np

from workup._utils.arrays import Bools, Floats
from workup._utils.checks import amount, one_of
from workup._utils.limits import MAX_GENES, at_most
from workup.errors import InputError, suggestion
from workup.study.priors.logic import evaluate, gene_states, parse, read_rules, rule_lines


class Network:
    """Genes that are on or off, each with a rule for its next value.

    Parameters
    ----------
    rules : str
        A line ``gene, expression`` for each gene, as in a BoolNet file. As there, a gene with no
        line is an input, which keeps its value, and one whose rule is constant is fixed.

    Examples
    --------
    >>> network = Network("A, !B \\n B, A")
    >>> network.mutant(off=["A"]).steady_state(["B"]).round(2)
    array([0.99, 0.01])
    """

    def __init__(self, rules: str) -> None:
        self._next, self._constant = _truth_tables(rules, "The network")
        self._held: dict[str, bool] = {}

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Network":
        """The network in a BoolNet `.bnet` file."""
        return cls._from_tables(*_truth_tables(read_rules(path), os.fspath(path)), {})

    @classmethod
    def _from_tables(
        cls, tables: dict[str, Bools], constant: set[str], held: dict[str, bool]
    ) -> "Network":
        network = cls.__new__(cls)
        network._next, network._constant, network._held = tables, constant, held  # noqa: SLF001
        return network

    @property
    def genes(self) -> tuple[str, ...]:
        """The genes that are free to change."""
        return tuple(self._next)

    def mutant(self, off: Iterable[str] = (), on: Iterable[str] = ()) -> "Network":
        """The network with some genes held. They leave the state, and are never perturbed."""
        held: dict[str, bool] = {}
        for genes, value in ((off, False), (on, True)):
            for gene in [genes] if isinstance(genes, str) else genes:
                if held.setdefault(one_of(gene, self.genes, "gene"), value) != value:
                    raise InputError(f"{gene!r} cannot be held both on and off.")
        if len(held) == len(self.genes):
            raise InputError("A mutant must leave at least one gene free.")
        states = tuple(int(held[gene]) if gene in held else slice(None) for gene in self.genes)
        tables = {gene: table[states] for gene, table in self._next.items() if gene not in held}
        return self._from_tables(tables, self._constant, self._held | held)

    def steady_state(
        self, measured: Sequence[str] | None = None, perturbation: float = 0.01
    ) -> Floats:
        """The long-run chance of each pattern of the measured genes, the first the highest bit.

        At each step every gene but a constant one flips with chance `perturbation`; if none does,
        all follow their rules together.
        """
        if not 1e-6 <= amount(perturbation, "perturbation") < 1:
            raise InputError(f"perturbation must be from 1e-6 to below 1, not {perturbation!r}.")
        measured = self._measured(self.genes if measured is None else measured)
        one_gene = np.array([[1 - perturbation, perturbation], [perturbation, 1 - perturbation]])
        moves: Floats = np.ones((1, 1))
        for gene in self.genes:
            moves = np.kron(moves, np.eye(2) if gene in self._constant else one_gene)
        unperturbed, states = moves[0, 0], np.arange(len(moves))
        moves[states, states] = -1  # the balance equations: what flows in, less what is there
        moves[_numbered(table.ravel() for table in self._next.values()), states] += unperturbed
        moves[0] = 1  # one of them is redundant; in its place, the chances sum to 1
        chances = np.maximum(np.linalg.solve(moves, (states == 0).astype(float)), 0)
        values = gene_states(self.genes)
        values |= {gene: np.full(len(states), value) for gene, value in self._held.items()}
        bins = _numbered(values[gene] for gene in measured)
        return np.asarray(np.bincount(bins, chances, 2 ** len(measured)), float)

    def statements(self, measured: Sequence[str]) -> list[str]:
        """What the rules say of the measured genes alone, for `pathway_prior`.

        There is one for each pattern of a gene's other measured regulators that settles its
        rule, whatever the remaining genes do.
        """
        measured, found = self._measured(measured), []
        for gene in measured:
            if gene in self._held:
                found.append(f"if 1 then {_literal(gene, self._held[gene])}")
                continue
            table = self._next[gene]
            regulators = [
                other
                for axis, other in enumerate(self.genes)
                if other != gene and other in measured and np.diff(table, axis=axis).any()
            ]
            for pattern in product((0, 1), repeat=len(regulators)):
                given: dict[str, Any] = dict(zip(regulators, pattern, strict=True))
                outcomes = table[tuple(given.get(other, slice(None)) for other in self.genes)]
                if outcomes.all() or not outcomes.any():
                    condition = " & ".join(map(_literal, regulators, pattern)) or "1"
                    found.append(f"if {condition} then {_literal(gene, outcomes.all())}")
        return found

    def _measured(self, genes: Sequence[str]) -> list[str]:
        return [one_of(gene, [*self.genes, *self._held], "gene") for gene in gene_states(genes)]


def _truth_tables(text: str, source: str) -> tuple[dict[str, Bools], set[str]]:
    """Each gene's next value, with an axis for every gene, and the genes whose rule is constant."""
    lines = list(rule_lines(text, source))
    if not lines:
        raise InputError(f"{source} has no rules. Give a line 'gene, expression' for each gene.")
    rules: dict[str, Any] = {}
    for line, where in lines:
        gene, expression = parse(line, "rule", where).children
        if gene in rules:
            raise InputError(f"{where}: {str(gene)!r} has a rule already; give each gene one.")
        rules[str(gene)] = expression, where
        if len(rules) > MAX_GENES:
            at_most(MAX_GENES, len(lines), f"genes in {source}", "Keep the part that matters.")
    for expression, where in rules.values():
        for node in expression.find_data("gene"):
            if (name := str(node.children[0])) not in rules:
                raise InputError(
                    f"{where}: {name!r} has no rule. {suggestion(name, rules)} If it is an input, "
                    f"which keeps its value, add the line '{name}, {name}'."
                )
    values = gene_states(list(rules))
    tables = {
        gene: evaluate(expression, values, where).reshape((2,) * len(rules))
        for gene, (expression, where) in rules.items()
    }
    return tables, {gene for gene, (rule, _) in rules.items() if not any(rule.find_data("gene"))}


def _numbered(bits: Iterable[Bools]) -> Any:
    number: Any = 0
    for bit in bits:
        number = 2 * number + bit.astype(np.intp)
    return number


def _literal(gene: str, value: object) -> str:
    return gene if value else f"!{gene}"
