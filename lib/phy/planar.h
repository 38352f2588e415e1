// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sample_view.h"

namespace gr::rffi::phy {

//! Complex numbers whose real and imaginary parts are kept apart, as vectors want them.
template <typename Parts>
struct basic_planar {
    Parts re, im;

    complex operator[](int n) const { return {re[n], im[n]}; }
    basic_planar<float*> at(int n) { return {&re[0] + n, &im[0] + n}; }

    void set(int n, complex value) {
        re[n] = value.real();
        im[n] = value.imag();
    }
    //! A constant `planar` still points to numbers that are not.
    void set(int n, complex value) const { basic_planar<float*>{re, im}.set(n, value); }
};

//! Points into any of them.
using planar = basic_planar<float*>;

inline planar operator+(planar values, int offset) {
    return values.at(offset);
}

//! Starts as zeros.
template <int size>
struct alignas(64) planar_array : basic_planar<float[size]> {
    planar_array() : basic_planar<float[size]>{} {}
};

} // namespace gr::rffi::phy
