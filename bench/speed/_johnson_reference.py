"""The Johnson regression in plain NumPy and SciPy: the peer, and the tests' reference."""

import numpy as np
from scipy import optimize, special


def loss_and_gradient(theta, u):
    """Minus the profile log-likelihood a row; theta holds the lower bounds, then the upper."""
    a, b = np.exp(theta).reshape(2, -1)
    below, above = u + a, 1 - u + b
    log_below, log_above = np.log(below), np.log(above)
    w = log_below - log_above
    w -= w.mean(axis=0)
    covariance = w.T @ w / len(u)
    loss = np.linalg.slogdet(covariance)[1] / 2 + (log_below + log_above).sum() / len(u)
    pull = w @ np.linalg.inv(covariance)
    by_a = ((1 + pull) / below).mean(axis=0) - 1 / (1 + a + b)
    by_b = ((1 - pull) / above).mean(axis=0) - 1 / (1 + a + b)
    return loss - np.log(1 + a + b).sum(), np.concatenate([a * by_a, b * by_b])


def johnson_bounds(data, **options):
    """The lower and upper bound of each column, and the loss there."""
    low, span = data.min(axis=0), np.ptp(data, axis=0)
    u = (data - low) / span
    margins = [0.1 * max(np.diff(np.unique(column)).min(), 1 / len(u)) for column in u.T]
    found = optimize.minimize(
        loss_and_gradient,
        np.full(2 * len(margins), np.log(0.1)),
        args=(u,),
        jac=True,
        method="L-BFGS-B",
        bounds=[(np.log(margin), np.log(10)) for margin in margins] * 2,
        options=options,
    )
    a, b = np.exp(found.x).reshape(2, -1)
    return low - a * span, low + (1 + b) * span, found.fun


def prune(X, y, normalize=None, **options):
    """The rows that each round removes. `normalize` stands in for the Johnson transform."""
    data, rows, removed = np.column_stack([y, X]), np.arange(len(y)), []
    while True:
        if normalize is None:
            lower, upper, _ = johnson_bounds(data[rows], **options)
            z = np.log((data[rows] - lower) / (upper - data[rows]))
        else:
            z = normalize(data[rows])
        z = z - z.mean(axis=0)
        n, p = z.shape
        flagged = n * ((z @ np.linalg.inv(z.T @ z)) * z).sum(axis=1) > special.chdtri(p, 0.005)
        if not flagged.any():
            drivers = z[:, 1:]
            projection = drivers @ np.linalg.inv(drivers.T @ drivers)
            residuals = z[:, 0] - drivers @ (z[:, 0] @ projection)
            leverage = (projection * drivers).sum(axis=1)
            variance = residuals @ residuals / (n - p) * (1 + 1 / n + leverage)
            flagged = np.abs(residuals) > special.stdtrit(n - p, 0.975) * np.sqrt(variance)
        if not flagged.any():
            return removed
        removed.append(rows[flagged].tolist())
        rows = rows[~flagged]
