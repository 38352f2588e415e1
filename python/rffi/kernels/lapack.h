// SPDX-License-Identifier: GPL-3.0-or-later
// Positive definite systems, by the LAPACK that SciPy brings and exports for compiled code.
#pragma once

#include <pybind11/pybind11.h>

class lapack {
public:
    //! Turns `right` into the solution, and the upper triangle of `matrix` into its Cholesky
    //! factor. False if the matrix is not positive definite.
    template <int size>
    bool solve(double (&matrix)[size][size], double (&right)[size]) const {
        int order = size, one = 1, failure = 0;
        m_posv("L", &order, &one, &matrix[0][0], &order, right, &order, &failure);
        return failure == 0;
    }

    //! Turns that factor into the upper triangle of the inverse, from row and column `first` on.
    template <int size>
    void invert(double (&factor)[size][size], int first) const {
        int order = size - first, stride = size, failure = 0;
        m_potri("L", &order, &factor[first][first], &stride, &failure);
    }

private:
    template <typename function>
    static function* routine(const char* name) {
        const auto exported = pybind11::module_::import("scipy.linalg.cython_lapack");
        const auto capsule = exported.attr("__pyx_capi__")[name].cast<pybind11::capsule>();
        return reinterpret_cast<function*>(capsule.get_pointer());
    }

    using posv = void(const char*, int*, int*, double*, int*, double*, int*, int*);
    using potri = void(const char*, int*, double*, int*, int*);
    posv* m_posv = routine<posv>("dposv");
    potri* m_potri = routine<potri>("dpotri");
};
