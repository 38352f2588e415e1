// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "chip_sampler.h"

namespace gr::rffi::phy::dsss {

//! The inner products of some signals with each other, from which least-squares fits follow.
template <size_t size>
class products {
public:
    //! Over `count` chips, a multiple of 16.
    products(const std::array<half_chips*, size>& signals, int first, int count) {
        std::array<planar_pair, size> pairs;
        for (size_t i = 0; i < size; ++i)
            pairs[i] = {(*signals[i])[0].at(first), (*signals[i])[1].at(first)};
        inner_products(pairs.data(), size, count, d_sums.data());
    }

    //! The sum of signal i times the conjugate of signal j, for j <= i.
    complex operator()(size_t i, size_t j) const { return d_sums[i * size + j]; }
    float energy(size_t i) const { return (*this)(i, i).real(); }

    //! The multiple of signal j that is nearest to the later signal i.
    complex share(size_t i, size_t j) const { return (*this)(i, j) / energy(j); }

    //! Takes that multiple of signal k out of each later signal.
    void remove(size_t k) {
        for (size_t i = k + 1; i < size; ++i) {
            const complex multiple = share(i, k);
            for (size_t j = k + 1; j <= i; ++j)
                d_sums[i * size + j] -= multiple * std::conj((*this)(j, k));
        }
    }

private:
    std::array<complex, size * size> d_sums{};
};

//! In samples.
struct lateness {
    float value, variance;
};

/*!
 * How late the last signal is against the first, given the first one's slope as the second and the
 * `noise` in each half chip. Removes those two from the others.
 */
template <size_t size>
lateness remove_gain_and_delay(products<size>& sums, float noise) {
    const complex gain = sums.share(size - 1, 0);
    sums.remove(0);
    const float chips = -(sums.share(size - 1, 1) / gain).real();
    const float variance = noise / (2 * std::norm(gain) * sums.energy(1));
    sums.remove(1);
    constexpr float unit = samples_per_chip;
    return {chips * unit, variance * unit * unit};
}

} // namespace gr::rffi::phy::dsss
