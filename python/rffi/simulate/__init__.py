"""Simulated 802.11 radios: transmitters, their hardware's flaws, the air, and a receiver."""

from rffi.simulate.air import Air
from rffi.simulate.busy_air import BusyAir
from rffi.simulate.campaign import Campaign, Role
from rffi.simulate.conditions import Conditions
from rffi.simulate.dataset import write_dataset
from rffi.simulate.fleet import Fleet
from rffi.simulate.imitation import IMITATIONS
from rffi.simulate.link import Link
from rffi.simulate.place import Place
from rffi.simulate.radio import ESP32, MAKES, NO_TRANSIENT, Chain, Radio
from rffi.simulate.receiver import N210, Receiver
from rffi.simulate.recording import write_recording
from rffi.simulate.spreads import Spreads, Trim
from rffi.simulate.traffic import FIELD_TRAFFIC, Traffic

__all__ = [
    "ESP32",
    "FIELD_TRAFFIC",
    "IMITATIONS",
    "MAKES",
    "N210",
    "NO_TRANSIENT",
    "Air",
    "BusyAir",
    "Campaign",
    "Chain",
    "Conditions",
    "Fleet",
    "Link",
    "Place",
    "Radio",
    "Receiver",
    "Role",
    "Spreads",
    "Traffic",
    "Trim",
    "write_dataset",
    "write_recording",
]
