"""c-means, entropy, the genetic algorithm and Mamdani inference against their peers."""

import itertools
import math
from functools import partial

import numpy as np

from effortkit import fuzzy

from ..harness import Case

ROUNDS = 50
CORNERS = [(0, 0, 1, 3), (1, 3, 4, 6), (4, 6, 7, 9), (7, 9, 10, 10)]
SETS = [fuzzy.Trapezoid(*four) for four in CORNERS]


def cmeans_against_fcmeans(n, m):
    from fcmeans import FCM

    X = np.random.default_rng(0).normal(size=(n, 4))
    peer = FCM(n_clusters=5, m=m, max_iter=ROUNDS, error=1e-9, random_state=0)
    return lambda: fuzzy.cmeans(X, 5, m=m, max_iter=ROUNDS, tol=0, rng=0), lambda: peer.fit(X)


def cmeans_against_skfuzzy():
    import skfuzzy

    x = np.random.default_rng(0).lognormal(size=300)
    return (
        lambda: fuzzy.cmeans(x, 4, max_iter=100, tol=0, rng=0),
        lambda: skfuzzy.cmeans(x[None], 4, 2.0, 0.0, 100, seed=0),
    )


def entropy_against_quad(n):
    """The peer gets a plain-float integrand, the corners, and only the tolerance we promise."""
    from scipy.integrate import quad

    bends = sorted({corner for four in CORNERS for corner in four})
    x = np.random.default_rng(0).uniform(0, 10, n)

    def integrand(t):
        total = 0.0
        for a, b, c, d in CORNERS:
            if a < t < b or c < t < d:
                u = (t - a) / (b - a) if t < b else (d - t) / (d - c)
                total -= u * math.log(u)
        return total

    def integrate(low, high):
        inside = [bend for bend in bends if low < bend < high] or None
        return quad(integrand, low, high, points=inside, epsabs=1e-9, epsrel=0)[0]

    return (
        lambda: fuzzy.entropy(x, SETS, 0.5),
        lambda: [integrate(value - 0.5, value + 0.5) for value in x.tolist()],
    )


def memberships_against_skfuzzy():
    from skfuzzy import trapmf

    x = np.random.default_rng(0).uniform(0, 10, 1000)
    return lambda: fuzzy.memberships(x, SETS), lambda: [trapmf(x, four) for four in CORNERS]


def partition_against_differential_evolution():
    from scipy.optimize import differential_evolution

    x = np.random.default_rng(0).lognormal(size=300)
    targets = fuzzy.memberships(x, fuzzy.fit_partition(x, 3, rng=0).curves()).T

    def losses(genes):
        knots = np.sort(genes.reshape(4, -1), axis=0)[..., None]
        a, b = np.clip((x - knots[::2]) / (knots[1::2] - knots[::2] + 1e-12), 0, 1)
        return ((1 - a - targets[0]) ** 2 + (a - b - targets[1]) ** 2 + (b - targets[2]) ** 2).sum(
            1
        )

    options = {"vectorized": True, "updating": "deferred", "polish": False, "rng": 0}
    return (
        lambda: fuzzy.fit_partition(x, 3, rng=0),
        lambda: differential_evolution(losses, [(x.min(), x.max())] * 4, **options),
    )


def mamdani_against_ferrifuzz(n, gaussian=False):
    import ferrifuzz

    def variable(name, count):
        step, theirs = 10 / (count - 1), ferrifuzz.Variable(name, 0, 10)
        peaks = [k * step for k in range(count)]
        numbers = [(p, step / 2.5) if gaussian else (p - step, p, p + step) for p in peaks]
        for k, each in enumerate(numbers):
            theirs[f"s{k}"] = (ferrifuzz.mf.gaussian if gaussian else ferrifuzz.mf.triangle)(*each)
        return [(fuzzy.Gaussian if gaussian else fuzzy.Triangle)(*each) for each in numbers], theirs

    inputs, output = [variable(name, 3) for name in "abc"], variable("y", 5)
    rules = [(ijk, round(sum(ijk) * 4 / 6)) for ijk in itertools.product(range(3), repeat=3)]
    system = fuzzy.MamdaniSystem([sets for sets, _ in inputs], output[0], rules, bounds=(0, 10))
    peer = ferrifuzz.FuzzySystem()
    for _, theirs in inputs:
        peer.add_input(theirs)
    peer.add_output(output[1])
    for (i, j, k), conclusion in rules:
        peer += f"IF a IS s{i} AND b IS s{j} AND c IS s{k} THEN y IS s{conclusion}"
    X = np.random.default_rng(0).uniform(0, 10, (n, 3))
    columns = dict(zip("abc", X.T.copy(), strict=True))
    np.testing.assert_allclose(system.evaluate(X), peer.compute_batch(columns)["y"], atol=0.05)
    return lambda: system.evaluate(X), lambda: peer.compute_batch(columns)


def cases():
    for m, goal in [(2.0, 10), (1.7, 3)]:
        work = f"c-means, 5,000 x 4, 5 clusters, m = {m:g}"
        yield Case(work, "fuzzy-c-means", goal, partial(cmeans_against_fcmeans, 5000, m))
    yield Case("c-means, one attribute, 300 values", "scikit-fuzzy", 40, cmeans_against_skfuzzy)
    for n in (63, 1000):
        work = f"entropy, {n:,} values, 4 trapezoids"
        yield Case(work, "a loop over quad", 200, partial(entropy_against_quad, n))
    work = "memberships, 1,000 values, 4 trapezoids"
    yield Case(work, "scikit-fuzzy", 1, memberships_against_skfuzzy)
    work, peer = "fit_partition, 300 values, 3 trapezoids", "differential_evolution"
    yield Case(work, peer, 1, partition_against_differential_evolution)
    for n, gaussian in [(1000, False), (1000, True)]:
        work = f"MamdaniSystem, 27 rules, {n:,} rows, {'Gaussians' if gaussian else 'triangles'}"
        yield Case(work, "ferrifuzz", 4, partial(mamdani_against_ferrifuzz, n, gaussian))
