"""Seeded sample images with their ground truth."""
