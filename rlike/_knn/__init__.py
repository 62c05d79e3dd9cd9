"""Nearest neighbours: classification, regression and tuning."""
