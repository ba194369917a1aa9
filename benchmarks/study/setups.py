"""The simulated studies: those that are scored, and others for choosing the guard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workup._utils.arrays import Floats
from workup.study import Network, pathway_prior, zipf

CELL_CYCLE = "cellcycle_faure2006.bnet"
P53 = "p53_dsb_on.bnet"


@dataclass(frozen=True, eq=False)
class Setup:
    name: str
    alpha: Floats  # (classes, bins): the prior that the rules are given
    share: float  # of class 0
    n_specimens: int
    truth: Floats | None = None  # fixed bin chances
    source: Floats | None = None  # or the Dirichlets they are drawn from; by default, the prior

    @property
    def right_prior(self) -> bool:
        return self.truth is None and self.source is None


def mirrored(n_bins: int, worth: tuple[float, float] = (1, 1), exponent: float = 1) -> Floats:
    chances = zipf(n_bins, exponent)
    return np.array([worth[0] * chances, worth[1] * chances[::-1]])


def right(n_bins: int, worth: tuple[float, float], share: float, n_specimens: int) -> Setup:
    name = f"Zipf, {n_bins} bins, worth {worth[0]}/{worth[1]}, share {share}"
    return Setup(name, mirrored(n_bins, worth), share, n_specimens)


def pathway(
    name: str, file: Path, off: str, measured: str, share: float, n_specimens: int, **prior: float
) -> Setup:
    wild, genes = Network.read(file), measured.split()
    networks = [wild, wild.mutant(off=off.split())]
    alpha = np.array([pathway_prior(genes, net.statements(genes), **prior) for net in networks])
    truth = np.array([network.steady_state(genes) for network in networks])
    return Setup(name, alpha, share, n_specimens, truth)


def zipf_rows() -> list[Setup]:
    return [
        right(8, (8, 8), 0.5, 30),
        right(8, (8, 8), 0.1, 30),
        right(16, (16, 16), 0.5, 60),
        right(16, (16, 16), 0.2, 60),
        right(32, (32, 32), 0.2, 100),
        right(8, (40, 40), 0.2, 60),
        right(16, (200, 8), 0.5, 30),
        right(16, (8, 200), 0.2, 30),
        Setup("Zipf truth, flat prior, share 0.2", np.ones((2, 16)), 0.2, 60, mirrored(16)),
    ]


def scored(folder: Path) -> list[Setup]:
    genes = "E2F CycE CycA Cdc20 Cdh1 UbcH10 CycB"
    return [
        *zipf_rows(),
        pathway("Cell cycle, pathway prior", folder / CELL_CYCLE, "CycD Rb p27", genes, 0.5, 30),
        pathway("p53, pathway prior", folder / P53, "p53", "ATM Wip1 Mdm2", 0.5, 30),
    ]


def for_choosing(folder: Path) -> list[Setup]:
    strong, genes = mirrored(12, (150, 6)), "Rb E2F CycA Cdc20 Cdh1 CycB"
    return [
        right(12, (150, 6), 0.4, 24),
        right(20, (10, 300), 0.3, 40),
        right(12, (12, 12), 0.15, 40),
        Setup("Steep truth, flat prior", np.ones((2, 12)), 0.3, 40, mirrored(12, exponent=1.5)),
        Setup("Rare class, flat prior", np.ones((2, 20)), 0.17, 56, mirrored(20, exponent=1.1)),
        Setup("Worth 150, truly 6", strong, 0.4, 30, source=mirrored(12, (6, 6))),
        Setup("Priors swapped", mirrored(10, (30, 30))[::-1], 0.5, 30, source=mirrored(10, (9, 9))),
        pathway("Cell cycle, 6 genes", folder / CELL_CYCLE, "CycD", genes, 0.45, 24, trust=0.7),
        pathway("p53, Wip1 off", folder / P53, "Wip1", "ATM p53 Mdm2", 0.4, 24, worth=40),
    ]
