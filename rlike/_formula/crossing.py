"""The operators that multiply terms, through formulaic's term algebra.

Importing formulaic takes longer than most small fits, so only a formula that crosses terms
imports this module.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from math import comb

from formulaic.parser import DefaultOperatorResolver
from formulaic.parser.types import Factor, OrderedSet, Term

from rlike._formula.limits import MAX_DEGREE, MAX_GENERATED, MAX_PRODUCTS

# A term is the sorted positions of its variables.
Positions = tuple[int, ...]

_OPERATORS = DefaultOperatorResolver().operator_table
# Long terms cost more to multiply, so a product counts once for every so many variables in it.
_VARIABLES_PER_PRODUCT = 10


class Crossing:
    """Applies one formula's operators, within one budget of work."""

    def __init__(self) -> None:
        self.products = 0

    def apply(
        self, operator: str, left: Collection[Positions], right: Collection[Positions]
    ) -> list[Positions]:
        """`left * right`, or the same with `:`, `/` or `%in%`."""
        if not left or not right:
            return [] if operator == ":" else list(left)
        # formulaic's `in` also adds the outer terms, which R's does not.
        if operator == "%in%":
            operator, right = ":", [tuple({variable for term in right for variable in term})]
        return _positions(self._run(operator, _terms(left), _terms(right)))

    def check_run(
        self, operators: Sequence[str], operands: Sequence[Collection[Positions]]
    ) -> None:
        """Refuses a run such as `a * b * c` at once, where its size is plain from its operands."""
        if not all(operands) or set(operators) not in ({"*"}, {":"}):
            return
        variables = [{variable for term in terms for variable in term} for terms in operands]
        if sum(map(len, variables)) == len(set().union(*variables)):
            count = 1
            for terms in operands:
                count *= len(terms) + (operators[0] == "*")
                _check_count(count - 1)

    def power(self, base: Collection[Positions], exponent: int) -> list[Positions]:
        """`base^exponent`: products of up to that many terms."""
        exponent = min(exponent, len(base))
        count = 0
        singles = sum(len(term) == 1 for term in base)
        for degree in range(1, exponent + 1):
            count += comb(singles, degree)
            _check_count(count)
        # One factor at a time, since formulaic's ^ lists every ordering of every product.
        if exponent < 2:
            return list(base)
        result = terms = _terms(base)
        for _ in range(exponent - 1):
            result = self._run(":", result, terms)
        return _positions(result)

    def _run(
        self, operator: str, left: OrderedSet[Term], right: OrderedSet[Term]
    ) -> OrderedSet[Term]:
        pairs = len(left) + len(right) if operator == "/" else len(left) * len(right)
        longest = sum(max(len(term.factors) for term in terms) for terms in (left, right))
        if operator == "/":
            longest += min(len(left), MAX_DEGREE)
            _check_degree(len({factor for term in left for factor in term.factors}))
        self.products += pairs * (1 + longest // _VARIABLES_PER_PRODUCT)
        if self.products > MAX_PRODUCTS:
            raise ValueError(
                f"the formula crosses too many terms; the limit is {MAX_PRODUCTS:,} products"
            )
        result = _OPERATORS[operator][0].to_terms(left, right)
        _check_count(len(result))
        _check_degree(max(len(term.factors) for term in result))
        return result


def _check_count(count: int) -> None:
    if count > MAX_GENERATED:
        raise ValueError(f"the formula expands to too many terms; the limit is {MAX_GENERATED:,}")


def _check_degree(degree: int) -> None:
    if degree > MAX_DEGREE:
        raise ValueError(f"a term has too many variables; the limit is {MAX_DEGREE}")


@lru_cache(maxsize=4096)
def _factor(variable: int) -> Factor:
    return Factor(str(variable))


def _terms(terms: Collection[Positions]) -> OrderedSet[Term]:
    return OrderedSet(Term(map(_factor, term)) for term in terms)


def _positions(terms: OrderedSet[Term]) -> list[Positions]:
    return [tuple(sorted(int(factor.expr) for factor in term.factors)) for term in terms]
