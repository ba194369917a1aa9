from .classifier import OptimalBayesianClassifier as OptimalBayesianClassifier
from .priors.networks import Network as Network
from .priors.pathways import pathway_prior as pathway_prior
from .priors.stated import flat_prior as flat_prior
from .priors.stated import shares_prior as shares_prior
from .priors.stated import table_prior as table_prior
from .priors.stated import zipf as zipf
from .study import Study as Study
