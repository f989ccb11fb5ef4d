"""Clusters of points and their outlines."""
