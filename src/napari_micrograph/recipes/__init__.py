"""Recipes: saved chains of methods, their runner and their report."""
