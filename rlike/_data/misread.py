"""Spots a numeric column that was read as text, which a model would give a column per value."""

import re
from collections.abc import Sequence

#: The name of the categories of such a column if a reader made it a factor. It travels with the
#: column, and tells it from a factor that someone meant.
UNMEANT = "read as text"

_WHOLE = re.compile(r"[-+]?[0-9]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WITH_COMMAS = re.compile(r"[-+]?[0-9][0-9.]*(?:,[0-9]+)+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[^,.]*,[^,.]*")
_AMOUNT = re.compile(r"[-+\u2212]?[$€£¥]? ?-?\d+(?:[,'\s]\d{3})*(?:[.,]\d+)?\s?[$€£¥%]?")
_MISSING_MARK = re.compile(r"[-?.*_ ]*|#?n/?a|nan|null|missing|#[a-z/0]+[!?]", re.IGNORECASE)

# With fewer numbers than this, words beside them are taken for levels, as in 0, 1, 2, "3+".
MANY_NUMBERS = 8
_NUMBERS_PER_WORD = 4
_MANY_AMOUNTS = 20  # Fewer, such as 5%, 10% and 20%, may well be the levels of an experiment.


def why_misread(levels: Sequence[str], is_text: bool) -> str | None:
    """A value that kept the column from being numeric, and the remedy; None if it is words."""
    numbers, commas, amounts, marks, words = (list[str]() for _ in range(5))
    for level in levels:
        bare = level.strip()
        if _NUMBER.fullmatch(bare):
            numbers.append(bare)
        elif _WITH_COMMAS.fullmatch(bare):
            commas.append(level)
        elif len(levels) > _MANY_AMOUNTS and _AMOUNT.fullmatch(bare):
            amounts.append(level)
        else:
            (marks if _MISSING_MARK.fullmatch(bare) else words).append(level)
    count = len(numbers) + len(commas) + len(amounts)
    if count < (max(MANY_NUMBERS, _NUMBERS_PER_WORD * len(words)) if words else 2):
        return None
    if grouped := amounts + [level for level in commas if not _DECIMAL_COMMA.fullmatch(level)]:
        return f"{grouped[0]!r}; remove its symbols and thousands marks and convert it"
    if commas:
        return f'{commas[0]!r}; read the file with dec="," or remove the thousands marks'
    if others := words + marks:
        return f"{others[0]!r}; read the file with na_strings={others[0]!r}"
    # Whole numbers in quotes are usually codes.
    fractions = [number for number in numbers if not _WHOLE.fullmatch(number)]
    if is_text and len(fractions) >= MANY_NUMBERS:
        return f"{fractions[0]!r}; convert it with as.numeric()"
    return None
