// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <complex>

namespace gr::rffi::phy {

//! A small positive definite Hermitian matrix, factored as conj(U)' D U with ones on U's diagonal.
template <int size>
class cholesky {
public:
    using value = std::complex<double>;
    using vector = std::array<value, size>;
    using matrix = std::array<vector, size>;

    cholesky() = default;

    //! Reads the upper triangle only.
    explicit cholesky(const matrix& upper) : d_upper(upper) {
#pragma GCC unroll 8
        for (int pivot = 0; pivot < size; ++pivot) {
            d_inverse_pivots[pivot] = 1 / d_upper[pivot][pivot].real();
#pragma GCC unroll 8
            for (int row = pivot + 1; row < size; ++row) {
                const value factor = d_upper[pivot][row] * d_inverse_pivots[pivot];
#pragma GCC unroll 8
                for (int column = row; column < size; ++column)
                    d_upper[row][column] -= std::conj(factor) * d_upper[pivot][column];
                d_upper[pivot][row] = factor;
            }
        }
    }

    vector solve(const vector& right) const {
        vector x = eliminate(right);
#pragma GCC unroll 8
        for (int row = size - 1; row >= 0; --row) {
            x[row] *= d_inverse_pivots[row];
#pragma GCC unroll 8
            for (int column = row + 1; column < size; ++column)
                x[row] -= d_upper[row][column] * x[column];
        }
        return x;
    }

    //! One column of the inverse.
    vector inverse(int column) const {
        vector unit{};
        unit[column] = 1;
        return solve(unit);
    }

    double inverse_diagonal(int index) const {
        vector unit{};
        unit[index] = 1;
        unit = eliminate(unit, index);
        double sum = 0;
        for (int row = index; row < size; ++row)
            sum += std::norm(unit[row]) * d_inverse_pivots[row];
        return sum;
    }

private:
    vector eliminate(vector x, int first = 0) const {
#pragma GCC unroll 8
        for (int pivot = first; pivot < size; ++pivot)
#pragma GCC unroll 8
            for (int row = pivot + 1; row < size; ++row)
                x[row] -= std::conj(d_upper[pivot][row]) * x[pivot];
        return x;
    }

    matrix d_upper;
    std::array<double, size> d_inverse_pivots;
};

} // namespace gr::rffi::phy
