"""Spots a numeric column that was read as text, which would get a column for each value."""

import re
from collections.abc import Sequence

from rlike._formula.syntax import quote_name
from rlike._warn import warn

_WHOLE = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WITH_COMMAS = re.compile(r"[-+]?[0-9][0-9.]*(?:,[0-9]+)+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_MISSING_MARK = re.compile(r"[-?.*_ ]*|#?n/?a|nan|null|missing", re.IGNORECASE)

# With fewer numbers than this, words beside them are taken for levels, as in 0, 1, 2, "3+".
_MANY_NUMBERS = 8
_NUMBERS_PER_WORD = 4


def check_misread_numbers(name: str, levels: Sequence[str], is_text: bool) -> None:
    """Text is an error. A Categorical may be meant, or be the work of `strings_as_factors`."""
    if not is_text and len(levels) <= _MANY_NUMBERS:
        return
    numbers, commas, marks, words = (list[str]() for _ in range(4))
    for level in levels:
        bare = level.strip()
        if _NUMBER.fullmatch(bare):
            numbers.append(bare)
        elif _WITH_COMMAS.fullmatch(bare):
            commas.append(level)
        else:
            (marks if _MISSING_MARK.fullmatch(bare) else words).append(level)
    count = len(numbers) + len(commas)
    if count < (max(_MANY_NUMBERS, _NUMBERS_PER_WORD * len(words)) if words else 2):
        return
    if commas:
        offender, remedy = commas[0], 'read the file with dec=","'
    elif marks or words:
        offender = (words or marks)[0]
        remedy = f"read the file with na_strings={offender!r}"
    else:
        # Whole numbers in quotes are usually codes.
        fractions = [number for number in numbers if not _WHOLE.fullmatch(number)]
        if len(fractions) < _MANY_NUMBERS or not is_text:
            return
        offender, remedy = fractions[0], f"write as.numeric({quote_name(name)})"
    message = (
        f"column {name!r} looks numeric but is text, with values such as {offender!r}; "
        f"{remedy}, or write factor({quote_name(name)}) if a level for each value is meant"
    )
    if is_text:
        raise ValueError(message)
    warn(message)
