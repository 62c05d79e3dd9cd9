"""How large a formula, and what it generates, may be. docs/formulas.md states these."""

MAX_LENGTH = 1_000_000  # Characters.
MAX_DEPTH = 100  # Brackets, calls and operators inside one another.
MAX_DOTS = 100
MAX_GENERATED = 100_000  # Terms from crossing; columns other than the data's own; levels.
MAX_PRODUCTS = 1_000_000  # Pairs of terms multiplied while a formula is expanded.
MAX_CELLS = 2_000_000_000  # Rows times generated columns: 16 GB.
MAX_SEQUENCE = 10_000_000  # Values from `:`, seq and rep.
MAX_DEGREE = 100  # Of a term, a polynomial or a spline.
MAX_KNOTS = 2_000
MAX_ORDERED_LEVELS = 95  # For polynomial contrasts, as in R.
MAX_CONTRAST_LEVELS = 5_000  # Contrasts other than the default need a square matrix.


def check_size(rows: int, columns: int, source: str) -> None:
    """Refuses a block of generated columns that is too large, before it is allocated."""
    if columns > MAX_GENERATED:
        raise ValueError(f"{source} makes {columns:,} columns; the limit is {MAX_GENERATED:,}")
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{source} makes {columns:,} columns of {rows:,} rows; the limit is {MAX_CELLS:,} cells"
        )
