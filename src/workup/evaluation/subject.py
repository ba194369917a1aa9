"""What an evaluation is about: a fitted policy, or a rule table."""

from typing import TypeAlias

from workup._utils.arrays import Bools
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.policy.rule_table.model import RuleModel
from workup.problem.terms import Term
from workup.unrecorded.support import unknown_columns

Subject: TypeAlias = FittedPolicy | RuleModel


def terms_of(subject: Subject) -> tuple[Term, ...]:
    return subject.goal.terms if isinstance(subject, RuleModel) else terms_in_force(subject)


def unused_columns(subject: Subject) -> Bools:
    """(columns,): those whose results change no diagnosis."""
    return ~subject.asked if isinstance(subject, RuleModel) else unknown_columns(subject.goal.task)
