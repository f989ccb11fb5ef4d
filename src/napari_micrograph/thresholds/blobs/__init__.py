"""From an image to separate round objects: trace candidates, score them, keep the best."""
