"""Labelling and measurement."""
