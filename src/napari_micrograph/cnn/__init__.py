"""The convolutional pixel classifier."""
