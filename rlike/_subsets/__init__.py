"""Subset selection, as in R's leaps."""
