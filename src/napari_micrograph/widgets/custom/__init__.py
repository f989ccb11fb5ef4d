"""Panels that add to the generated form. Each module is named after its method."""
