// SPDX-License-Identifier: GPL-3.0-or-later
#include "long_transform.h"

#include "symbol_kernels.h"

namespace gr::rffi::phy {

void long_transform::run(const sample_view& samples, const tuning& band, const window& part,
                         const numerology& plan, complex* out) {
    const int size = band.rate_multiple * plan.window_samples;
    fft& transform = d_ffts.try_emplace(size, size).first->second;
    complex* input = transform.input();
    const complex* from = input;
    if (samples.holds(part.first, part.count))
        from = samples.at(part.first);
    else
        for (int n = 0; n < part.count; ++n)
            input[n] = samples.holds(part.first + n, 1) ? *samples.at(part.first + n) : band.dc;
    d_rotation.resize(size);
    fill_rotation(d_rotation.data(), part.count,
                  -part.cfo_rad_per_sample - band.centre_rad_per_sample);
    derotate(from, band.dc, d_rotation.data(), input, part.count);
    std::fill(input + part.count, input + size, 0);

    // The ramp runs from the lowest subcarrier up, and takes the carrier's phase out as well.
    const int half = plan.fft_size() / 2;
    const double ramp_rad = two_pi * part.delay_samples / size;
    const complex lowest(std::polar(1.0, -part.phase_rad - ramp_rad * half) * double(band.scale));
    fill_rotation(d_rotation.data(), 2 * half, ramp_rad, lowest);
    const complex* bins = transform.transform();
    derotate(bins + size - half, 0, &d_rotation[0], out + half, half);
    derotate(bins, 0, &d_rotation[half], out, half);
}

} // namespace gr::rffi::phy
