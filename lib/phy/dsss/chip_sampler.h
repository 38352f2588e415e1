// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "kernels.h"

#include "phy/sample_view.h"

namespace gr::rffi::phy::dsss {

//! The most chips that are worked on at once, with what the filters read beyond them.
constexpr int max_block_chips = 704;

//! A signal at two samples a chip: on the chips, and halfway to the next.
using half_chips = std::array<planar_array<max_block_chips>, 2>;

constexpr float half_chips_per_sample = 2 / samples_per_chip;
//! How much of white noise's power gets through the interpolation.
constexpr float half_chip_noise_gain = 0.945f;

//! When chips arrive.
struct chip_clock {
    double origin;      //!< The sample index of chip 0.
    double stretch = 0; //!< How much longer than they should the chips last, as a fraction.

    double step() const { return samples_per_chip * (1 + stretch); }
    double sample_index(double chip) const { return origin + chip * step(); }
};

//! Turns a burst's samples into half chips, without DC or CFO and at about unit power.
class chip_sampler {
public:
    //! Begins a burst, taking its DC and level from `training`. The CFO turns about sample
    //! `origin`.
    void start(const sample_view& training, int64_t origin, double cfo_rad_per_sample);

    /*!
     * Fills `out` from `first_chip` on. Samples that the view lacks, that are not finite or that
     * are far stronger than the burst count as silence.
     */
    void sample(const sample_view& samples, const chip_clock& clock, int first_chip, int count,
                half_chips& out);

    complex dc() const { return d_dc; }
    //! The RMS of the training samples without DC, by which all are divided.
    float level() const { return d_level; }
    double cfo_rad_per_sample() const { return d_cfo_rad_per_sample; }
    //! What the sample at this index has been turned by.
    complex rotation_at(double sample_index) const;

private:
    static constexpr int max_samples = 1344;
    static_assert(max_samples > max_block_chips * samples_per_chip * 1.01 + 48);

    complex d_dc;
    float d_level = 0;
    int64_t d_origin = 0;
    double d_cfo_rad_per_sample = 0;
    std::array<complex, max_samples> d_rotation;
    planar_array<max_samples> d_turned;
};

} // namespace gr::rffi::phy::dsss
