"""Simulated 802.11 radios: a transmitter, its hardware's flaws, the air, and a fleet of them."""
