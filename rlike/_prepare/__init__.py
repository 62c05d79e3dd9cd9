"""Either calling form to arrays, and to the `Columns` that rebuild them from new data."""

from rlike._prepare.columns import Columns, NewRows
from rlike._prepare.forms import formula_and_data, from_design, per_row, prepare, vectors_of
from rlike._prepare.prepared import Prepared, Vector, check_values, check_weights, require_columns

__all__ = [
    "Columns",
    "NewRows",
    "Prepared",
    "Vector",
    "check_values",
    "check_weights",
    "formula_and_data",
    "from_design",
    "per_row",
    "prepare",
    "require_columns",
    "vectors_of",
]
