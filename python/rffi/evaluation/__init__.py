"""How well a feature set and a classifier tell devices apart, measured without leaks."""
