"""Generated data for the benchmarks. Each function returns what makes the data when called."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

SCRATCH = tempfile.TemporaryDirectory()


def frame_of(x, **more):
    columns = {f"x{j + 1}": column for j, column in enumerate(x.T)}
    return pd.DataFrame(columns | more)


def correlated(random, rows, columns):
    """Normal columns whose correlation is 0.5 between neighbours, and halves with each step."""
    x = random.normal(size=(rows, columns))
    for j in range(1, columns):
        x[:, j] = 0.5 * x[:, j - 1] + np.sqrt(0.75) * x[:, j]
    return x


def response(random, x, family, effects):
    def signal():
        beta = np.zeros(x.shape[1])
        beta[random.permutation(len(beta))[:effects]] = random.normal(size=min(effects, len(beta)))
        return x @ beta

    def unit_signal():
        values = signal()
        return values / values.std()

    rows = x.shape[0]
    if family == "gaussian":
        return signal() + random.normal(size=rows)
    if family == "mgaussian":
        return np.column_stack([signal() + random.normal(size=rows) for _ in range(3)])
    if family == "binomial":
        return (2 * unit_signal() + random.logistic(size=rows) > 0).astype(float)
    if family == "poisson":
        return random.poisson(np.exp(0.7 * unit_signal())).astype(float)
    if family == "multinomial":
        scores = [unit_signal() + random.gumbel(size=rows) for _ in range(4)]
        return np.argmax(scores, axis=0).astype(float)
    time = random.exponential(np.exp(-unit_signal()))
    return np.column_stack([time, random.random(rows) < 0.7])


def regression(rows, columns, family="gaussian", effects=10, filled=None):
    """`x` and `y`, and the same as a frame `d` where that is of use."""

    def make():
        random = np.random.default_rng([rows, columns])
        if filled:
            shape = (rows, columns)
            x = sparse.random_array(shape, density=filled, format="csc", rng=random)
            x.data = random.normal(size=x.nnz)
        else:
            x = correlated(random, rows, columns)
        y = response(random, x, family, effects)
        has_frame = not filled and y.ndim == 1 and columns <= 2000
        return {"x": x, "y": y} | ({"d": frame_of(x, y=y)} if has_frame else {})

    return make


def mixed(rows):
    """A frame `d` with numbers and factors."""

    def make():
        random = np.random.default_rng(rows)
        x = correlated(random, rows, 4)
        f, g = (pd.Categorical(random.choice(list(text), rows)) for text in ("abcde", "uvw"))
        return {"d": frame_of(x, f=f, g=g, y=x[:, 0] + f.codes + random.normal(size=rows))}

    return make


def csv_file(rows):
    def make():
        path = Path(SCRATCH.name, f"{rows}.csv")
        mixed(rows)()["d"].round(6).to_csv(path, index=False)
        return {"path": path.as_posix()}

    return make


def neighbours(rows, columns, test_rows=None, integers=False):
    """`x`, `test`, classes `cl` and numbers `y`; and the frames `d` and `new`."""

    def make():
        random = np.random.default_rng([rows, columns])
        shape = (rows + (test_rows or rows // 5), columns)
        both = random.integers(0, 4, shape).astype(float) if integers else random.normal(size=shape)
        x, test = both[:rows], both[rows:]
        y = x[:, 0] - x[:, 0].mean() + random.normal(size=rows)
        cl = pd.Categorical(np.where(y > 0, "a", "b"))
        frames = {"d": frame_of(x, cl=cl), "new": frame_of(test)}
        return {"x": x, "test": test, "cl": cl, "y": y} | frames

    return make
