// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sample_view.h"

#include <vector>

namespace gr::rffi::phy {

//! Keeps one burst's samples at hand when they do not all come in the same view.
class sample_store {
public:
    //! Copies what it lacks of [first, last). `first` stays the same until `clear`.
    void keep(const sample_view& samples, int64_t first, int64_t last) {
        const sample_view part = samples.slice(d_kept.empty() ? first : d_end, last);
        d_kept.insert(d_kept.end(), part.data, part.at(part.end));
        d_end = part.end;
    }

    //! [first, last), as far as it was kept or is in `samples`. Lasts until the next call.
    sample_view joined(const sample_view& samples, int64_t first, int64_t last) {
        if (d_kept.empty())
            return samples.slice(first, last);
        keep(samples, first, last);
        return sample_view{d_kept.data(), d_end - int64_t(d_kept.size()), d_end}.slice(first, last);
    }

    void clear() { d_kept.clear(); }

private:
    std::vector<complex> d_kept;
    int64_t d_end = 0;
};

} // namespace gr::rffi::phy
