"""One EM step of the translation models and of scikit-learn's mixture, from the same parameters."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.mixture import GaussianMixture

from locsem.labelers import Dependent
from locsem.labelers.methods._corpus import Corpus

REGIONS, FEATURES = 16, 80


def made_up_corpus(images, words, spread):
    """Standardised regions around 300 centres. With little `spread` between them, no posterior is zero."""
    random = np.random.default_rng(0)
    x = random.standard_normal((images * REGIONS, FEATURES), np.float32)
    centres = spread * random.standard_normal((300, FEATURES), np.float32)
    for block in np.array_split(x, 100):
        block += centres[random.integers(300, size=len(block))]
    x /= np.hypot(1, spread)
    chosen = np.sort((random.integers(words, size=(images, 1)) + 7 * np.arange(4)) % words).ravel()
    keywords = csr_array((np.ones(len(chosen), bool), chosen, np.arange(images + 1) * 4), (images, words))
    return Corpus(x, np.arange(images + 1) * REGIONS, keywords)


def products_alone(corpus, factors):
    """A function that does a step's two matrix products in single precision, and nothing else."""
    random = np.random.default_rng(0)
    terms = random.random((len(corpus.x), 2 * FEATURES + 1), np.float32)
    weights = random.random((terms.shape[1], factors), np.float32)
    blocks = np.array_split(terms, 20)  # so that the shares stay in the cache
    return lambda: sum((block @ weights).T @ block for block in blocks)


def rival_steps(corpus, factors):
    """Functions that give the means after the second step: ours, and scikit-learn's in each precision."""
    model = Dependent(factors=factors)
    state = model._step(corpus, 1, model._start(corpus), 0)

    def peer(kind):
        # fit() would add a second E step and its checks, so the two halves of a step are called alone.
        x, mixture = corpus.x.astype(kind), GaussianMixture(factors, covariance_type="diag")
        start = [
            array.astype(kind) for array in (state["priors"], state["means"], state["variances"] ** -0.5)
        ]

        def step():
            mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = start
            mixture._m_step(x, mixture._e_step(x)[1])
            return mixture.means_

        return step

    peers = {f"scikit-learn {kind}": peer(kind) for kind in ("float32", "float64")}
    return lambda: model._step(corpus, 1, state, 1)["means"], peers
