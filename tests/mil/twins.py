"""The learners in scikit-learn, NumPy and SciPy: oracles for the tests, and peers for the benchmarks."""

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC, LinearSVC

APART = 1e-9


def stacked(bags, y):
    """All instances, each one's bag label, and each bag's first row followed by the number of rows."""
    sizes = [len(bag) for bag in bags]
    return np.concatenate(bags), np.repeat(np.asarray(y, bool), sizes), np.cumsum([0, *sizes])


def asvm(kernel, in_positive_bag, theta, C=1000.0, tol=1e-3):
    """Fits SVC on the modified kernel, and leaves `kernel` as it was."""
    diagonal = kernel.diagonal().copy()
    np.fill_diagonal(kernel, diagonal + theta * in_positive_bag)
    model = SVC(kernel="precomputed", C=C, tol=tol).fit(kernel, in_positive_bag)
    np.fill_diagonal(kernel, diagonal)
    return model


def precomputed_scores(model, kernel):
    weights = np.zeros(kernel.shape[1])
    weights[model.support_] = model.dual_coef_[0]
    return kernel @ weights + model.intercept_[0]


def asvm_grid(bags, y, held, gammas, thetas):
    """Accuracy on the held bags for each cell. The distances are computed once, and each kernel once."""
    x, labels, starts = stacked(bags, y)
    x = (x - x.min(axis=0)) / np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    judged = np.repeat(held, np.diff(starts))
    firsts = np.cumsum([0, *np.diff(starts)[held]])[:-1]
    within = euclidean_distances(x[~judged], squared=True)
    across = euclidean_distances(x[judged], x[~judged], squared=True)
    accuracy = np.empty((len(gammas), len(thetas)))
    kernel = np.empty_like(within)
    for row, gamma in enumerate(gammas):
        np.exp(np.multiply(within, -gamma, out=kernel), out=kernel)
        to_judge = np.exp(-gamma * across)
        for column, theta in enumerate(thetas):
            scores = precomputed_scores(asvm(kernel, labels[~judged], theta), to_judge)
            accuracy[row, column] = np.mean((np.maximum.reduceat(scores, firsts) > 0) == y[held])
    return accuracy


def mi_svm(bags, y, kernel, C, gamma=1.0, tol=1e-3, precompute=False):
    """The training instances' scores, and the number of rounds."""
    x, in_positive_bag, starts = stacked(bags, y)
    if precompute:
        x, kernel = x @ x.T if kernel == "linear" else rbf_kernel(x, gamma=gamma), "precomputed"
    labels = in_positive_bag
    for rounds in range(1, 101):
        model = SVC(kernel=kernel, C=C, gamma=gamma, tol=tol).fit(x, labels)
        if kernel == "linear":
            scores = x @ model.coef_[0] + model.intercept_[0]
        elif kernel == "rbf":
            kernel_rows = rbf_kernel(x, model.support_vectors_, gamma=gamma)
            scores = kernel_rows @ model.dual_coef_[0] + model.intercept_[0]
        else:
            scores = precomputed_scores(model, x)
        relabelled = in_positive_bag & (scores > 0)
        for bag in np.flatnonzero(y):
            relabelled[starts[bag] + np.argmax(scores[starts[bag] : starts[bag + 1]])] = True
        if np.array_equal(relabelled, labels):
            return scores, rounds
        labels = relabelled
    raise AssertionError("the labels did not settle")


def density_loss(concept, bags, y, usual_scale, penalty):
    """The noisy-or, straight from its definition."""
    target, scales = concept
    loss = 0.5 * penalty * np.sum((scales - usual_scale) ** 2)
    for bag, positive in zip(bags, y, strict=True):
        all_negative = np.prod(1 - np.exp(-np.sum((scales * (bag - target)) ** 2, axis=1) - APART))
        loss -= np.log(1 - all_negative if positive else all_negative)
    return loss


def _single_instance_loss(flat, x, squares, positive, usual_scale, penalty):
    """Loss and gradient as matrix products, the fastest form in NumPy."""
    target, scales = flat.reshape(2, -1)
    weights = scales * scales
    distances = np.maximum(squares @ weights - x @ (2 * weights * target) + weights @ target**2, 0) + APART
    negative = -np.expm1(-distances)
    pulls = np.where(positive, 1, 1 - 1 / negative)
    loss = np.where(positive, distances, -np.log(negative)).sum()
    first, total, offset = pulls @ x, pulls.sum(), scales - usual_scale
    by_target = -2 * weights * (first - total * target)
    by_scale = 2 * scales * (pulls @ squares - 2 * target * first + total * target**2) + penalty * offset
    return loss + 0.5 * penalty * (offset @ offset), np.concatenate([by_target, by_scale])


def em_dd(bags, y, start_rows, alpha=10.0, tol=1e-6):
    """Each start's loss, and each instance's squared distance from the concept with the lowest."""
    x, _, starts = stacked(bags, y)
    x = x[:, x.std(axis=0) > 1e-11]
    usual_scale = x.shape[1] ** -0.25
    x = (x - x.mean(axis=0)) / x.std(axis=0) * usual_scale
    squares, constants = x * x, (np.asarray(y, bool), usual_scale, alpha * usual_scale**2)

    def distances(flat):
        target, scales = flat.reshape(2, -1)
        return squares @ scales**2 - x @ (2 * scales**2 * target) + scales**2 @ target**2

    def nearest(flat):
        found = distances(flat)
        tops = np.flatnonzero(found == np.repeat(np.minimum.reduceat(found, starts[:-1]), np.diff(starts)))
        return tops[np.searchsorted(tops, starts[:-1])]

    def search(row):
        concept = np.concatenate([x[row], np.full(x.shape[1], usual_scale)])
        best, chosen = (np.inf, concept), nearest(concept)
        for _ in range(100):
            arguments = (x[chosen], squares[chosen], *constants)
            options = {"ftol": tol, "gtol": 0, "maxiter": 1000}
            concept = minimize(_single_instance_loss, concept, arguments, "L-BFGS-B", True, options=options).x
            former, chosen = chosen, nearest(concept)
            loss = _single_instance_loss(concept, x[chosen], squares[chosen], *constants)[0]
            if not loss < best[0]:
                break
            best = loss, concept
            if np.array_equal(former, chosen):
                break
        return best

    losses, concepts = zip(*map(search, start_rows), strict=True)
    return losses, distances(concepts[np.argmin(losses)])


def linear_loop(bags, y, C, max_rounds, witness, loss="squared_hinge"):
    """mi-SVM, or with `witness` MI-SVM, over LinearSVC. Gives the last of those."""
    x, in_positive_bag, starts = stacked(bags, y)
    x = x - (centre := x.mean(axis=0))

    def fit(rows, labels, weights=None):
        model = LinearSVC(C=C, loss=loss, random_state=0).fit(x[rows], labels[rows], weights)
        scores = model.decision_function(x)
        labels = in_positive_bag & (scores > 0) & (not witness)
        for bag in np.flatnonzero(y):
            labels[starts[bag] + np.argmax(scores[starts[bag] : starts[bag + 1]])] = True
        return model, labels

    labels, sizes = in_positive_bag, np.diff(starts)
    if witness:
        _, labels = fit(slice(None), labels, np.repeat(1 / sizes, sizes))
    for _ in range(max_rounds):
        former = labels
        model, labels = fit(labels | ~in_positive_bag if witness else slice(None), labels)
        if np.array_equal(former, labels):
            break
    model.intercept_ -= model.coef_ @ centre
    return model
