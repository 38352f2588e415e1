"""Device arguments, which must not start a search of the network by accident."""

from gnuradio.rffi.inputs.radios.tuning_plan import RateRefused

_KEYS_THAT_CHOOSE_A_USRP = ("type", "addr", "mgmt_addr", "resource")
_B200_HIGHEST_CLOCK_HZ = 61.44e6
_B200_RECEIVE_FRAMES = 512
"""52 ms of USB buffers at 20 MS/s, where UHD's default holds 1.6 ms."""


def uhd_arguments(text: str, rate_hz: float) -> dict[str, str]:
    """The user's device arguments, with our defaults where they give none."""
    arguments = _stay_off_the_network(_split(text))
    if arguments.get("type") == "b200":
        if rate_hz > _B200_HIGHEST_CLOCK_HZ:
            raise RateRefused(
                f"{rate_hz / 1e6:g} MS/s is above the {_B200_HIGHEST_CLOCK_HZ / 1e6:g} of a B200"
            )
        clock_hz = 2 * rate_hz if 2 * rate_hz <= _B200_HIGHEST_CLOCK_HZ else rate_hz
        arguments.setdefault("master_clock_rate", f"{clock_hz:.0f}")
        arguments.setdefault("num_recv_frames", str(_B200_RECEIVE_FRAMES))
    return arguments


def soapy_arguments(text: str, rate_hz: float) -> dict[str, str]:
    arguments = _split(text)
    if not arguments.get("driver"):
        raise ValueError("name the driver, as in driver=hackrf, or every driver would search")
    return uhd_arguments(text, rate_hz) if arguments["driver"] == "uhd" else arguments


def _stay_off_the_network(arguments: dict[str, str]) -> dict[str, str]:
    """Given neither a type nor an address, UHD would broadcast on every interface."""
    chosen = {key for key, value in arguments.items() if value}
    return (
        arguments
        if chosen.intersection(_KEYS_THAT_CHOOSE_A_USRP)
        else {**arguments, "type": "b200"}
    )


def _split(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(",") if pair.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def join(arguments: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in arguments.items())
