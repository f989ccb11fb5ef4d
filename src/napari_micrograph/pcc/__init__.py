"""Segmentation from scribbles by particle competition and cooperation, after F. Breve."""
