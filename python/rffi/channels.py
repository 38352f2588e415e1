"""The 20 MHz Wi-Fi channels of the 2.4 and 5 GHz bands (IEEE 802.11-2020, annex E)."""

from rffi.errors import RffiError

CHANNEL_FREQUENCIES_HZ = {
    **{channel: 2407e6 + 5e6 * channel for channel in range(1, 14)},
    14: 2484e6,
    **{channel: 5000e6 + 5e6 * channel for channel in [*range(32, 145, 4), *range(149, 178, 4)]},
}


def channel_frequency_hz(channel: int) -> float:
    if channel not in CHANNEL_FREQUENCIES_HZ:
        raise RffiError(
            f"there is no 20 MHz Wi-Fi channel {channel}; "
            "choose 1 to 14, or every fourth from 32 to 144 or from 149 to 177"
        )
    return CHANNEL_FREQUENCIES_HZ[channel]
