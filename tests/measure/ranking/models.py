"""The two forms of score that `find` uses, and their fitting.

Both maximise the probability that a softmax over a query's candidates gives to the right ones.
"""
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
STEPS = 250


@dataclass
class Queries:
    """The candidates of some queries, with one row for each candidate."""

    values: Floats
    is_right: NDArray[np.bool_]
    starts: NDArray[np.intp]
    """The first row of each query."""
    importance: Floats
    """How much each query counts."""


def gradient_by_score(queries: Queries, scores: Floats) -> Floats:
    """Returns the derivative of the loss with respect to each candidate's score."""
    sizes = np.diff(queries.starts, append=len(scores))
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, queries.starts), sizes)) + 1e-30
    right_odds = odds * queries.is_right

    def shares(of: Floats) -> Floats:
        return of / np.repeat(np.add.reduceat(of, queries.starts), sizes)

    return (shares(odds) - shares(right_odds)) * np.repeat(queries.importance, sizes)


def descend(start: Floats, gradient_at: Callable[[Floats], Floats], step_size: float) -> Floats:
    """Minimises a function with Adam."""
    point, mean, variance = start.copy(), np.zeros_like(start), np.zeros_like(start)
    for step in range(1, STEPS + 1):
        gradient = gradient_at(point)
        mean = 0.9 * mean + 0.1 * gradient
        variance = 0.99 * variance + 0.01 * gradient**2
        rate = step_size * (1 - step / (STEPS + 1))
        point -= rate * mean / (1 - 0.9**step) / (np.sqrt(variance / (1 - 0.99**step)) + 1e-9)
    return point


def fit_sum(queries: Queries, prior: Floats, stiffness: float) -> Floats:
    """Fits a weighted sum of signals. A weight leaves its prior only as far as the data justify."""
    def gradient_at(weights: Floats) -> Floats:
        return queries.values.T @ gradient_by_score(queries, queries.values @ weights) + stiffness * (weights - prior)

    return descend(prior, gradient_at, 0.2)


def product_scores(values: Floats, weights: Floats, is_factor: NDArray[np.bool_]) -> Floats:
    """Returns the logarithm of a weighted sum of some signals, multiplied by the factors of the others."""
    return np.log(values @ (weights * ~is_factor) + 1e-9) + values @ (np.log(weights) * is_factor)


def fit_product(queries: Queries, prior: Floats, is_factor: NDArray[np.bool_], stiffness: Floats) -> Floats:
    """Fits the positive weights of `product_scores`, together with the sharpness of the softmax."""
    def gradient_at(point: Floats) -> Floats:
        weights, sharpness = np.exp(point[:-1]), np.exp(point[-1])
        scores = product_scores(queries.values, weights, is_factor)
        by_score = gradient_by_score(queries, sharpness * scores) * sharpness
        sums = queries.values @ (weights * ~is_factor) + 1e-9
        by_weight = np.where(is_factor, queries.values.T @ by_score, weights * (queries.values.T @ (by_score / sums)))
        return np.append(by_weight + stiffness * (point[:-1] - np.log(prior)), by_score @ scores)

    return np.exp(descend(np.append(np.log(prior), 2.0), gradient_at, 0.08)[:-1])
