"""A dataset as one file that is fit to publish."""
