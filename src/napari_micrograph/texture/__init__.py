"""Textures without training: Cut-Cluster-Classify, striped areas and level sets."""
