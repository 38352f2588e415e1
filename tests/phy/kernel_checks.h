// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/instruction_sets.h"

#include <boost/test/unit_test.hpp>

#include <complex>
#include <random>

using exact = std::complex<double>;
constexpr double tolerance = 1e-4; // Absolute, on sums of up to 64 products of unit variance.

inline std::mt19937 generator;

template <typename Check>
void on_every_target(Check check) {
    for (const int64_t target : gr::rffi::phy::instruction_sets())
        BOOST_TEST_CONTEXT(hwy::TargetName(target)) {
            hwy::SetSupportedTargetsForTest(target);
            generator.seed(1);
            check();
        }
    hwy::SetSupportedTargetsForTest(0);
}

inline float gaussian() {
    return std::normal_distribution<float>()(generator);
}

template <typename Samples>
Samples noise() {
    Samples samples;
    for (auto& sample : samples)
        sample = {gaussian(), gaussian()};
    return samples;
}

inline void check_close(std::complex<float> actual, exact expected) {
    BOOST_TEST(std::abs(exact(actual) - expected) < tolerance);
}
