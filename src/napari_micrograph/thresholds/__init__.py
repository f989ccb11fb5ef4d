"""Methods that split an image by intensity."""
