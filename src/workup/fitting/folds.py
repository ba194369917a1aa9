"""Folds that keep the class mix and never part a patient's cases."""

import numpy as np

from workup._utils.arrays import Ints
from workup.errors import InputError


def split(truth: Ints, groups: Ints | None, n_folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """(train, test) rows. Patients are dealt out in turn, class by class, however few."""
    patient = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_patients = patient.max() + 1
    if n_patients < 2:
        raise InputError(
            "All cases belong to one patient, so none is left to test the policy on. Check that "
            "groups (--group) names the column of patients."
        )
    # A patient with cases of several classes is dealt with the rarest of them.
    rarity = np.argsort(np.argsort(np.bincount(truth), kind="stable"))[truth]
    stratum = np.full(n_patients, rarity.max())
    np.minimum.at(stratum, patient, rarity)
    shuffled = np.random.default_rng(seed).permutation(n_patients)
    fold = np.empty(n_patients, dtype=np.intp)
    fold[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(n_patients) % n_folds
    tested = (fold[patient] == index for index in range(min(n_folds, n_patients)))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]
