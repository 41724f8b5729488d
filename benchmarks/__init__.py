"""Scripts that measure speed and accuracy."""
