from . import plots as plots
from . import study as study
from .cascade.estimator import Cascade as Cascade
from .errors import InputError as InputError
from .errors import Notice as Notice
from .evaluation.validation import validate as validate
from .loading import load as load
from .monitoring.monitor import monitor as monitor
from .neural.estimator import NeuralCascade as NeuralCascade
from .policy.advice import Advice as Advice
from .problem.menu import Menu as Menu
from .report.monitoring.page import write_monitoring_report as write_monitoring_report
from .report.policy.page import write_report as write_report
from .study import MarkerStudy as MarkerStudy
from .study import OptimalBayesianClassifier as OptimalBayesianClassifier
from .study import Study as Study
from .tables.cases import read_table as read_table
from .tables.exports.pivoting import pivot as pivot

__version__: str
