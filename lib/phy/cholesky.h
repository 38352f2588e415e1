// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <complex>

namespace gr::rffi::phy {

//! A small positive definite Hermitian matrix, factored as conj(U)' D U with ones on U's diagonal.
template <int size, typename Value = std::complex<double>>
class cholesky {
public:
    using value = Value;
    using real = decltype(std::real(value()));
    using vector = std::array<value, size>;
    using matrix = std::array<vector, size>;

    cholesky() = default;

    //! Reads the upper triangle only.
    explicit cholesky(const matrix& upper) : d_upper(upper) {
#pragma GCC unroll 8
        for (int pivot = 0; pivot < size; ++pivot) {
            d_inverse_pivots[pivot] = 1 / std::real(d_upper[pivot][pivot]);
#pragma GCC unroll 8
            for (int row = pivot + 1; row < size; ++row) {
                const value factor = d_upper[pivot][row] * d_inverse_pivots[pivot];
#pragma GCC unroll 8
                for (int column = row; column < size; ++column)
                    d_upper[row][column] -= conjugate(factor) * d_upper[pivot][column];
                d_upper[pivot][row] = factor;
            }
        }
    }

    //! If not, as with NaN, its solutions mean nothing.
    bool is_positive_definite() const {
        return std::all_of(d_inverse_pivots.begin(), d_inverse_pivots.end(),
                           [](real inverse) { return inverse > 0 && std::isfinite(inverse); });
    }

    //! Solves for each column at once, in place.
    template <size_t columns>
    void solve_columns(std::array<std::array<value, columns>, size>& x) const {
        const auto subtract = [](value factor, const auto& from, auto& sums) {
            for (size_t column = 0; column < columns; ++column)
                sums[column] -= factor * from[column];
        };
        for (int row = 0; row < size; ++row) {
            auto sums = x[row];
            for (int pivot = 0; pivot < row; ++pivot)
                subtract(conjugate(d_upper[pivot][row]), x[pivot], sums);
            x[row] = sums;
        }
        for (int row = size - 1; row >= 0; --row) {
            auto sums = x[row];
            for (value& sum : sums)
                sum *= d_inverse_pivots[row];
            for (int later = size - 1; later > row; --later)
                subtract(d_upper[row][later], x[later], sums);
            x[row] = sums;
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
    static value conjugate(value x) {
        if constexpr (std::is_same_v<value, real>)
            return x;
        else
            return std::conj(x);
    }

    vector eliminate(vector x, int first = 0) const {
#pragma GCC unroll 8
        for (int pivot = first; pivot < size; ++pivot)
#pragma GCC unroll 8
            for (int row = pivot + 1; row < size; ++row)
                x[row] -= conjugate(d_upper[pivot][row]) * x[pivot];
        return x;
    }

    matrix d_upper;
    std::array<real, size> d_inverse_pivots;
};

} // namespace gr::rffi::phy
