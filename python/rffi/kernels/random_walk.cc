// Kalman filter and EM for scalar random walks seen in noise, one for each column of a table.
// A step depends on the one before, so the inner loops run across the columns.

#include <pybind11/pybind11.h>

#include <vector>

namespace py = pybind11;

namespace {

struct Table {
    double* values;
    std::size_t rows, columns;

    double* operator[](std::size_t row) const { return values + row * columns; }
};

enum Parameter {
    process_variance,
    noise_variance,
    initial_mean,
    initial_variance,
    parameter_count
};

void filter(Table series, Table model, Table means, Table variances) {
    for (std::size_t t = 0; t < series.rows; ++t) {
        const double* mean = t ? means[t - 1] : model[initial_mean];
        const double* variance = t ? variances[t - 1] : model[initial_variance];
        const double steps = t ? 1 : 0;
        for (std::size_t c = 0; c < series.columns; ++c) {
            const double predicted = variance[c] + steps * model[process_variance][c];
            const double gain = predicted / (predicted + model[noise_variance][c]);
            means[t][c] = mean[c] + gain * (series[t][c] - mean[c]);
            variances[t][c] = gain * model[noise_variance][c];
        }
    }
}

// Smooths the filter's output in place (Rauch-Tung-Striebel) and re-estimates the model from it.
void smooth_and_maximise(Table series, Table model, Table means, Table variances) {
    std::vector<double> process_sum(series.columns), noise_sum(series.columns);
    for (std::size_t t = series.rows; t-- > 0;) {
        if (t + 1 < series.rows)
            for (std::size_t c = 0; c < series.columns; ++c) {
                const double next_mean = means[t + 1][c], next_variance = variances[t + 1][c];
                const double predicted = variances[t][c] + model[process_variance][c];
                const double gain = variances[t][c] / predicted;
                means[t][c] += gain * (next_mean - means[t][c]);
                variances[t][c] += gain * gain * (next_variance - predicted);
                const double step = next_mean - means[t][c];
                process_sum[c] += step * step + variances[t][c] + next_variance * (1 - 2 * gain);
            }
        for (std::size_t c = 0; c < series.columns; ++c) {
            const double residual = series[t][c] - means[t][c];
            noise_sum[c] += residual * residual + variances[t][c];
        }
    }
    for (std::size_t c = 0; c < series.columns; ++c) {
        model[process_variance][c] = series.rows > 1 ? process_sum[c] / (series.rows - 1) : 0;
        model[noise_variance][c] = noise_sum[c] / series.rows;
        model[initial_mean][c] = means[0][c];
        model[initial_variance][c] = variances[0][c];
    }
}

Table table(const py::buffer_info& buffer, py::ssize_t rows, py::ssize_t columns) {
    if (buffer.format != "d" || buffer.shape != std::vector{rows, columns} || rows < 1 ||
        !PyBuffer_IsContiguous(buffer.view(), 'C'))
        throw py::value_error("expected a contiguous float64 table of another shape");
    return {static_cast<double*>(buffer.ptr), std::size_t(rows), std::size_t(columns)};
}

void fit_and_filter(const py::buffer& series, const py::buffer& model, int em_iterations,
                    const py::buffer& means, const py::buffer& variances) {
    const py::buffer_info buffers[] = {series.request(), model.request(true), means.request(true),
                                       variances.request(true)};
    const py::ssize_t rows = buffers[0].shape.at(0), columns = buffers[0].shape.at(1);
    const Table x = table(buffers[0], rows, columns);
    const Table parameters = table(buffers[1], parameter_count, columns);
    const Table m = table(buffers[2], rows, columns), v = table(buffers[3], rows, columns);

    py::gil_scoped_release release;
    filter(x, parameters, m, v);
    for (int iteration = 0; iteration < em_iterations; ++iteration) {
        smooth_and_maximise(x, parameters, m, v);
        filter(x, parameters, m, v);
    }
}

} // namespace

PYBIND11_MODULE(random_walk, module) {
    module.def("fit_and_filter", &fit_and_filter, py::arg("series"), py::arg("model"),
               py::arg("em_iterations"), py::arg("means"), py::arg("variances"),
               "Refine `model` by EM, then filter `series` (steps, columns) forwards.\n"
               "The model's rows: process variance, noise variance, initial mean and variance.");
}
