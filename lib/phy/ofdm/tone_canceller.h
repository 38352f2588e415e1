// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ofdm.h"
#include "phy/fft.h"

#include <optional>
#include <vector>

namespace gr::rffi::phy {

//! Subtracts steady tones, which leak into every subcarrier, from a copy of a burst. A notch would
//! harm the subcarriers.
class tone_canceller {
public:
    //! Returns whether there was a tone. Zeros, NaN and infinity hold none.
    bool cancel(const sample_view& burst, float cfo_rad_per_sample);

    //! The burst without DC and tones. It lasts until the next `cancel`.
    sample_view cleaned() const { return d_view; }

    //! The damage left on each subcarrier, relative to the signal's power there.
    const per_subcarrier<float>& residue() const { return d_residue; }

private:
    static constexpr int longest_piece = 4096;

    bool cancel_in_piece(complex* samples, int count, float cfo_rad_per_sample);
    std::optional<double> take_tone_from_spectrum(int size, int sample_count);

    std::array<fft, 4> d_ffts = {fft(1024), fft(2048), fft(4096), fft(8192)};
    std::vector<complex> d_samples, d_tone = std::vector<complex>(longest_piece);
    std::vector<float> d_power = std::vector<float>(2 * longest_piece);
    sample_view d_view;
    per_subcarrier<float> d_residue;
};

} // namespace gr::rffi::phy
