"""Runs each vignette on a copy of its folder, and holds it to R and to the published values."""

import contextlib
import io
import runpy
import shutil
from functools import reduce
from pathlib import Path

import jupytext
import pandas as pd
import pytest
from golden import assert_close, load

VIGNETTES = Path(__file__).parents[2] / "vignettes"

BEST_EIGHT = (
    "(Intercept) -0.04070300 X1 1.98697488 X2 -3.11149188 X3 0.96235490 X4 2.34621090 "
    "X5 1.42697443 X12 0.06994639 X18 -0.08102189 X19 0.05768604"
)
PUBLISHED = {
    "nearest_neighbours": [
        "139 test rows",
        "k = 3: training error 0.104, test error 0.1726619",
        "k = 5: training error 0.128, test error 0.2086331",
    ],
    "model_selection": [
        "at random: 7 8 13 14 18 Row 1: X7 -0.4051647, y 2.683957",
        "add: X2 X4 X1 X5 X3 X18 X12 X19 X16 X6",
        f"size 8: {BEST_EIGHT}",
        f"lm on those columns: {BEST_EIGHT}",
        "size 7: 1.205906",
        "66 missing rows; 146 rows validate",
        "Best size 5: (Intercept) -0.07504814 X1 1.91831167 X2 -3.13194720 X3 0.92864807 "
        "X4 2.31970426 X5 1.44105002",
        "columns: 1.433956",
        "lambda_min 0.03378175, lambda_1se 0.1363775",
        "lambda.min: 1 2 3 4 5 6 7 8 9 10 13 16 17 18 19 20 Non-zero at lambda.1se: 1 2 3 4 5 6",
    ],
    "penguins": [],
}
FIGURES = {"nearest_neighbours": 3, "model_selection": 6, "penguins": 3}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PUBLISHED)
def test_vignette_gives_the_numbers_of_r(name, tmp_path):
    folder = shutil.copytree(VIGNETTES, tmp_path / "copy", ignore=shutil.ignore_patterns("figures"))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        variables = runpy.run_path(str(folder / f"{name}.py"))

    printed = " ".join(output.getvalue().split())
    for line in PUBLISHED[name]:
        assert line in printed
    for path, expected in load("vignettes/results")[name].items():
        variable, *attributes = path.split(".")
        actual = reduce(getattr, attributes, variables[variable])
        assert_close(actual, expected)
        if isinstance(expected, pd.Series):
            assert list(actual.index) == list(expected.index)
    assert len(list(folder.glob("figures/*.png"))) == FIGURES[name]


@pytest.mark.parametrize("name", PUBLISHED)
def test_vignette_opens_as_a_notebook(name):
    notebook = jupytext.read(VIGNETTES / f"{name}.py")
    assert notebook.metadata.jupytext.text_representation["format_name"] == "percent"
    assert {cell.cell_type for cell in notebook.cells} == {"markdown", "code"}
