"""The 20 MHz Wi-Fi channels of the 2.4, 5 and 6 GHz bands (IEEE 802.11, annex E)."""

from rffi.errors import RffiError

ChannelName = int | str
"""The 6 GHz band counts from 1 again, so its channels are written like `6g37`."""

CHANNEL_FREQUENCIES_HZ: dict[ChannelName, float] = {
    **{channel: 2407e6 + 5e6 * channel for channel in range(1, 14)},
    14: 2484e6,
    **{channel: 5000e6 + 5e6 * channel for channel in [*range(32, 145, 4), *range(149, 178, 4)]},
    "6g2": 5935e6,
    **{f"6g{channel}": 5950e6 + 5e6 * channel for channel in range(1, 234, 4)},
}
_WIDE_CHANNEL_EDGES_HZ = (5170e6, 5735e6, 5945e6)
"""From each of these up, the channels of 40 and of 80 MHz lie side by side."""
CHANNELS_BY_FREQUENCY = {hz: channel for channel, hz in CHANNEL_FREQUENCIES_HZ.items()}


def channel_frequency_hz(channel: ChannelName) -> float:
    if channel not in CHANNEL_FREQUENCIES_HZ:
        raise RffiError(
            f"there is no 20 MHz Wi-Fi channel {channel}; choose 1 to 14, every fourth from 32 to "
            "144 or from 149 to 177 or, in the 6 GHz band, 6g2 or every fourth from 6g1 to 6g233"
        )
    return CHANNEL_FREQUENCIES_HZ[channel]


def wide_centre_hz(channel: ChannelName, width_mhz: int) -> float:
    """Of the channel of 20, 40 or 80 MHz that has this one as its primary.

    At 2.4 GHz a network chooses its second channel; this takes the upper one where there is one.
    """
    own_hz, count = channel_frequency_hz(channel), width_mhz // 20
    if own_hz < 2.5e9:
        place = int(own_hz + 20e6 not in CHANNELS_BY_FREQUENCY) % count
    else:
        first_hz = 5180e6 if own_hz < 5745e6 else 5745e6 if own_hz < 5935e6 else 5955e6
        place = round((own_hz - first_hz) / 20e6) % count
    parts_hz = [own_hz + 20e6 * (part - place) for part in range(count)]
    if not all(part_hz in CHANNELS_BY_FREQUENCY for part_hz in parts_hz):
        raise RffiError(
            f"channel {channel} is in no channel of {width_mhz} MHz; take one such as 36"
        )
    return sum(parts_hz) / count


def channel_label(frequency_hz: float) -> str:
    """Such as `channel 6`, or `5890 MHz` where there is none."""
    channel = CHANNELS_BY_FREQUENCY.get(round(frequency_hz, -5))
    return f"channel {channel}" if channel else f"{frequency_hz / 1e6:.7g} MHz"


def wide_channels(frequency_hz: float) -> list[tuple[float, float]]:
    """The centres and widths of the bands that a wide frame on this channel fills, widest first.

    In the 2.4 GHz band a frame's second half may lie on either side, and 60 MHz hold both.
    """
    if frequency_hz < _WIDE_CHANNEL_EDGES_HZ[0]:
        return [(frequency_hz, 60e6), (frequency_hz + 10e6, 40e6), (frequency_hz - 10e6, 40e6)]
    edge_hz = max(hz for hz in _WIDE_CHANNEL_EDGES_HZ if hz <= frequency_hz)
    return [
        (edge_hz + ((frequency_hz - edge_hz) // width_hz + 0.5) * width_hz, width_hz)
        for width_hz in (80e6, 40e6)
    ]
