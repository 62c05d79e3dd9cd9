"""R's syntactic names."""

import re
from collections import Counter
from collections.abc import Iterable

_RESERVED = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
    | {"TRUE", "FALSE", "NULL", "Inf", "NaN"}
    | {"NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
)


def _is_letter(character: str) -> bool:
    return character.isalpha() or (character.isdecimal() and not character.isascii())


def _syntactic(name: str) -> str:
    if not (_is_letter(name[:1]) or re.match(r"\.(?![0-9])", name)):
        name = "X" + name
    name = "".join(c if c.isalpha() or c.isdecimal() or c == "_" else "." for c in name)
    return name + "." if name in _RESERVED else name


def make_names(names: Iterable[str]) -> list[str]:
    """R's `make.names(names, unique = TRUE)`: "a b" becomes "a.b", and a second "a", "a.1"."""
    given = list(names)
    result = [_syntactic(name) for name in given]
    taken, seen, suffixes = set(result), set(), Counter[str]()
    # Names that needed no mending have the first claim.
    for j in sorted(range(len(given)), key=lambda j: result[j] != given[j]):
        stem = result[j]
        if stem in seen:
            while result[j] in taken:
                suffixes[stem] += 1
                result[j] = f"{stem}.{suffixes[stem]}"
            taken.add(result[j])
        seen.add(stem)
    return result
