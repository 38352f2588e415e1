"""How much of its victim an impostor copies. Each rung of the ladder adds to the one before."""

from dataclasses import fields, replace

from rffi.simulate.radio import Chain, Radio

REPLAY = "replay"
IMITATIONS = ("nothing", "carrier", "clock", "chain", "everything", REPLAY)
"""`chain` is image, leak and compression. A replay sends what it recorded of the victim."""


def imitating(own: Radio, victim: Radio, imitation: str) -> Radio:
    """The radio that an impostor makes of its own, knowing the victim's true values of the day."""
    chain = {field.name: getattr(victim, field.name) for field in fields(Chain)}
    own_chain = {field.name: getattr(own, field.name) for field in fields(Chain)}
    return {
        "nothing": own,
        "carrier": replace(own, carrier_shift_hz=victim.cfo_hz - own.cfo_hz),
        "clock": replace(own, cfo_hz=victim.cfo_hz),
        "chain": replace(own, cfo_hz=victim.cfo_hz, other_chains=victim.other_chains, **chain),
        "everything": victim,
        # A software radio is always on, and its crystal cancels between hearing and sending.
        REPLAY: Radio(unsteadiness=own.unsteadiness, **own_chain),
    }[imitation]
