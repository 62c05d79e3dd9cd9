import pytest
from golden import load


@pytest.fixture
def cars():
    """mtcars, with the awkward columns that fixtures/subsets/faults.R adds."""
    return load("subsets/faults")["data"].copy()


@pytest.fixture
def mtcars(cars):
    return cars.loc[:, "mpg":"carb"]
