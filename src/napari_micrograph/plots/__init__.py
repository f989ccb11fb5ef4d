"""Figures shared by the widgets and the report."""
