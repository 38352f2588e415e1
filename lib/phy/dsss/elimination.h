// SPDX-License-Identifier: GPL-3.0-or-later
// The training symbols' correlation is not quite symmetric, so `cholesky` cannot solve it.
#pragma once

#include <array>
#include <cstddef>

namespace gr::rffi::phy::dsss {

template <typename T, size_t rows, size_t columns>
using matrix = std::array<std::array<T, columns>, rows>;

/*!
 * Turns [A B] into [I X], where A X = B and A is square and positive definite, or nearly so. A
 * singular A gives NaN or infinity.
 */
template <typename T, size_t rows, size_t columns>
void solve(matrix<T, rows, columns>& m) {
    for (size_t pivot = 0; pivot < rows; ++pivot) {
        auto unit = m[pivot];
        const T scale = T(1) / unit[pivot];
        for (T& value : unit)
            value *= scale;
        for (auto& row : m) {
            const T share = row[pivot];
            for (size_t column = 0; column < columns; ++column)
                row[column] -= share * unit[column];
        }
        m[pivot] = unit;
    }
}

} // namespace gr::rffi::phy::dsss
