"""The data field's length, bits and points (17.3.5, 19.3.11, 21.3.10, 27.3.12, 36.3.13)."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rffi.simulate import coding
from rffi.simulate.coding import SERVICE_BITS, TAIL_BITS, Bits
from rffi.simulate.ldpc import Codewords
from rffi.simulate.mac import delimiter
from rffi.simulate.modes import Mode
from rffi.simulate.tones import Samples

# Both by data carriers, which DCM halves.
_SEGMENT_CARRIERS = {51: 12, 102: 24, 117: 30, 234: 60, 468: 120, 490: 120, 980: 240}
_TONE_MAPPING_DISTANCES = {51: 3, 52: 4, 102: 6, 108: 6, 117: 9, 234: 9, 468: 12, 490: 14, 980: 20}
_EOF_PADDING = np.unpackbits(np.frombuffer(delimiter(0, is_last=True), np.uint8), bitorder="little")
_FILLER_SEED = 93


class Payload:
    """The data field of PSDUs of one length.

    It is a whole number of `segments`, of which a long symbol has four and any other symbol one.
    With STBC, symbols count in pairs.
    """

    def __init__(self, mode: Mode, length_bytes: int) -> None:
        self.mode, self.length_bytes, self._scheme = mode, length_bytes, mode.scheme
        self._segments_per_symbol = 4 if mode.has_long_symbols else 1
        least_bits = SERVICE_BITS + 8 * length_bytes + (0 if mode.ldpc else TAIL_BITS)
        whole_symbols = (least_bits - 1) // (mode.streams * self._scheme.data_bits_per_symbol)
        self.segments = whole_symbols * self._segments_per_symbol + 1
        while self._capacity()[0] < least_bits:
            self.segments += 1
        self._data_bits, coded_bits = self._capacity()

        self.has_extra_segment = False
        if mode.ldpc:
            if not mode.format.fills_symbols:
                self._data_bits = least_bits
            self._codewords = Codewords.chosen(self._scheme.code_rate, self._data_bits, coded_bits)
            self.has_extra_segment = self._codewords.need_more_than(coded_bits)
            self.segments += self.has_extra_segment

    @property
    def symbols(self) -> int:
        return -(-self.segments // self._segments_per_symbol) * self.mode.streams

    def points(self, psdu: NDArray[np.uint8], service: Bits, scrambler_seed: ArrayLike) -> Samples:
        """Of shape (..., symbols, data carriers)."""
        mode, scheme = self.mode, self._scheme
        bits = self._scrambled(psdu, service, scrambler_seed)
        if mode.ldpc:
            coded = self._codewords.encode(bits, self._capacity()[1])
            order = np.arange(scheme.coded_bits_per_symbol).reshape(scheme.data_carriers, -1)
        else:
            coded, order = coding.convolved(bits, scheme.code_rate), coding.interleaver(scheme)
        symbols = self._in_symbols(coded)
        copies = [coding.mapped(symbols, order)]
        if mode.dcm:
            copies.append(_second_copy(copies[0], symbols, order))
        if mode.ldpc and mode.format_name != "ht":
            distance = _TONE_MAPPING_DISTANCES[scheme.data_carriers]
            spread = np.arange(scheme.data_carriers).reshape(distance, -1).T.ravel()
            copies = [points[..., spread] for points in copies]
        return np.concatenate(copies, axis=-1)

    def _capacity(self) -> tuple[int, int]:
        """Data bits and coded bits."""
        whole, rest = divmod(self.segments, self._segments_per_symbol)
        scheme = self._scheme
        last_carriers = rest * _SEGMENT_CARRIERS[scheme.data_carriers] if rest else 0
        last = replace(scheme, data_carriers=last_carriers)
        return (
            self.mode.streams * (whole * scheme.data_bits_per_symbol + last.data_bits_per_symbol),
            self.mode.streams * (whole * scheme.coded_bits_per_symbol + last.coded_bits_per_symbol),
        )

    def _scrambled(self, psdu: NDArray[np.uint8], service: Bits, seed: ArrayLike) -> Bits:
        form, tail_bits = self.mode.format, 0 if self.mode.ldpc else TAIL_BITS
        bits = np.zeros((*psdu.shape[:-1], self._data_bits), np.uint8)
        end = tail = SERVICE_BITS + 8 * self.length_bytes
        bits[..., :SERVICE_BITS] = service
        bits[..., SERVICE_BITS:end] = np.unpackbits(psdu, axis=-1, bitorder="little")
        if form.fills_symbols:
            tail = self._data_bits - tail_bits
            padding = np.tile(_EOF_PADDING, (tail - end) // len(_EOF_PADDING))
            bits[..., end : end + len(padding)] = padding
        bits = coding.scrambled(bits, seed, form.scrambler_degree)
        bits[..., tail : tail + tail_bits] = 0
        return bits

    def _in_symbols(self, coded: Bits) -> Bits:
        """Filler, which the standard leaves open, takes the room that the code does not."""
        scheme, batch, last_count = self._scheme, coded.shape[:-1], self.mode.streams
        shape = *batch, self.symbols, scheme.coded_bits_per_symbol
        if coded.shape[-1] == self.symbols * scheme.coded_bits_per_symbol:
            return coded.reshape(shape)
        used = scheme.coded_bits_per_symbol
        if not self.mode.ldpc:  # Under DCM, the convolutional code can be a bit short of a symbol.
            used = int(scheme.data_bits_per_symbol / Fraction(scheme.code_rate))
        whole_count = self.symbols - last_count
        whole, last = np.split(coded, [whole_count * used], axis=-1)
        symbols = coding.scrambled(np.zeros(shape, np.uint8), _FILLER_SEED)
        symbols[..., :whole_count, :used] = whole.reshape(*batch, whole_count, used)
        last = last.reshape(*batch, last_count, -1)
        symbols[..., whole_count:, : last.shape[-1]] = last
        return symbols


def _second_copy(points: Samples, symbols: Bits, order: NDArray[np.intp]) -> Samples:
    """What DCM sends on the upper half of the carriers (27.3.12.9)."""
    carriers, bits_per_carrier = order.shape
    if bits_per_carrier == 1:
        return points * (-1) ** np.arange(carriers, 2 * carriers, dtype=np.float32)
    return (
        points.conj() if bits_per_carrier == 2 else coding.mapped(symbols, order[:, [1, 0, 3, 2]])
    )
