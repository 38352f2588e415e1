"""Simulated 802.11 radios: a transmitter, its hardware's flaws, the air, and a fleet of them."""

from rffi.simulate.campaign import Campaign
from rffi.simulate.dataset import write_dataset
from rffi.simulate.fleet import ESP32, Fleet, Spreads
from rffi.simulate.link import Conditions, Link
from rffi.simulate.place import Place
from rffi.simulate.radio import Radio
from rffi.simulate.recording import write_recording
from rffi.simulate.traffic import Traffic

__all__ = [
    "ESP32",
    "Campaign",
    "Conditions",
    "Fleet",
    "Link",
    "Place",
    "Radio",
    "Spreads",
    "Traffic",
    "write_dataset",
    "write_recording",
]
