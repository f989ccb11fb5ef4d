"""Methods that cluster the blocks of an image by their features."""
