"""The LDPC code of a frame: codewords, shortened, punctured and repeated (19.3.11.7.5)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from rffi.simulate.coding import Bits
from rffi.simulate.ldpc_codes import DATA_SHIFTS

_BLOCKS = 24
# Table 19-16: up to so many coded bits, so many codewords, of the longer length if there is room.
_SHORT_FRAMES = (
    (648, 1, 648, 1296, 912),
    (1296, 1, 1296, 1944, 1464),
    (1944, 1, 1944, 1944, 0),
    (2592, 2, 1296, 1944, 2916),
)


@dataclass(frozen=True)
class Codewords:
    code_rate: str
    data_bits: int
    count: int
    length_bits: int

    @classmethod
    def chosen(cls, code_rate: str, data_bits: int, coded_bits: int) -> "Codewords":
        """`coded_bits` leaves out any extra symbol."""
        rate = Fraction(code_rate)
        for most_bits, count, shorter, longer, room in _SHORT_FRAMES:
            if coded_bits <= most_bits:
                has_room = coded_bits >= data_bits + room * (1 - rate)
                return cls(code_rate, data_bits, count, longer if has_room else shorter)
        return cls(code_rate, data_bits, ceil(data_bits / (1944 * rate)), 1944)

    @property
    def _capacity_bits(self) -> int:
        """Of one codeword."""
        return int(self.length_bits * Fraction(self.code_rate))

    @property
    def _shortened_bits(self) -> int:
        return self.count * self._capacity_bits - self.data_bits

    @property
    def _parity_bits(self) -> int:
        return self.count * (self.length_bits - self._capacity_bits)

    def need_more_than(self, coded_bits: int) -> bool:
        """Whether so much would be punctured that the frame must take an extra symbol."""
        punctured, rate = self.data_bits + self._parity_bits - coded_bits, Fraction(self.code_rate)
        is_little_shortened = 10 * self._shortened_bits < 12 * punctured * rate / (1 - rate)
        return 10 * punctured > (1 if is_little_shortened else 3) * self._parity_bits

    def encode(self, bits: Bits, coded_bits: int) -> Bits:
        """From (..., data_bits) to (..., coded_bits)."""
        capacity, spare = self._capacity_bits, coded_bits - self.data_bits - self._parity_bits
        data_counts = capacity - self._shares(self._shortened_bits)
        data = np.zeros((*bits.shape[:-1], self.count, capacity), np.uint8)
        data[..., np.arange(capacity) < data_counts[:, None]] = bits
        parity = _parity(data, self.length_bits, self.code_rate)

        # A codeword is cut short where it is punctured, and begins again where it is repeated.
        sent = []
        for index, change in enumerate(np.sign(spare) * self._shares(abs(spare))):
            word = np.concatenate(
                [data[..., index, : data_counts[index]], parity[..., index, :]], -1
            )
            sent.append(word.take(np.arange(word.shape[-1] + change), axis=-1, mode="wrap"))
        return np.concatenate(sent, axis=-1)

    def _shares(self, total: int) -> np.ndarray:
        return total // self.count + (np.arange(self.count) < total % self.count)


def _parity(data: Bits, length_bits: int, code_rate: str) -> Bits:
    blocks = data.reshape(*data.shape[:-1], -1, length_bits // _BLOCKS)
    running_sum, sums = np.zeros_like(blocks[..., 0, :]), []
    for layer in DATA_SHIFTS[length_bits, code_rate].strip().splitlines():
        for block, shift in enumerate(layer.split()):
            if shift != "-":
                running_sum ^= np.roll(blocks[..., block, :], -int(shift), axis=-1)
        sums.append(running_sum.copy())
    # The first parity block is in the first and last layers shifted by one, and in the middle layer
    # as it is. Each other block is in two layers in a row, and so cancels in the sum of them all.
    first, middle = sums.pop(), len(sums) // 2 + 1
    shifted = np.roll(first, -1, axis=-1)
    rest = [total ^ shifted ^ first * (layer >= middle) for layer, total in enumerate(sums)]
    return np.concatenate([first, *rest], axis=-1)
