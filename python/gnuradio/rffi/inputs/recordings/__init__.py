"""Files and pipes as an input."""
