// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "phy/sample_view.h"

namespace gr::rffi::phy::dsss {

//! Points to complex numbers whose real and imaginary parts are kept apart, as vectors want them.
struct planar {
    float* re;
    float* im;

    planar operator+(int offset) const { return {re + offset, im + offset}; }
    complex operator[](int n) const { return {re[n], im[n]}; }

    void set(int n, complex value) const {
        re[n] = value.real();
        im[n] = value.imag();
    }
};

template <int size>
struct alignas(64) planar_array {
    float re[size] = {};
    float im[size] = {};

    planar at(int n) { return {re + n, im + n}; }
    complex operator[](int n) const { return {re[n], im[n]}; }

    void set(int n, complex value) {
        re[n] = value.real();
        im[n] = value.imag();
    }
};

} // namespace gr::rffi::phy::dsss
