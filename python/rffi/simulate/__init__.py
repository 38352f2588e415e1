"""Simulated 802.11 radios: a transmitter, its hardware's flaws, the air, and a fleet of them."""

from rffi.simulate.fleet import ESP32, Fleet, Spreads
from rffi.simulate.link import Conditions, Link
from rffi.simulate.place import Place
from rffi.simulate.radio import Radio

__all__ = ["ESP32", "Conditions", "Fleet", "Link", "Place", "Radio", "Spreads"]
