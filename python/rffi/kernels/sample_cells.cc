// The cell parser over a whole column, as Arrow lays it out.

#include "sample_cells.h"

#include <pybind11/pybind11.h>

#include <algorithm>

namespace py = pybind11;

namespace {

template <typename T>
T* items(const py::buffer_info& buffer, py::ssize_t count) {
    if (!PyBuffer_IsContiguous(buffer.view(), 'C') ||
        buffer.size * buffer.itemsize != count * py::ssize_t(sizeof(T)))
        throw py::value_error("a buffer is not contiguous or has the wrong size");
    return static_cast<T*>(buffer.ptr);
}

void parse(const py::buffer& text, const py::buffer& offsets, const py::buffer& samples,
           const py::buffer& counts) {
    const auto text_info = text.request(), offsets_info = offsets.request();
    const auto samples_info = samples.request(true), counts_info = counts.request(true);
    const py::ssize_t rows = samples_info.shape.at(0), width = samples_info.shape.at(1);
    const auto* characters = items<const char>(text_info, text_info.size);
    const auto* starts = items<const std::int32_t>(offsets_info, rows + 1);
    auto* out = items<float>(samples_info, 2 * rows * width);
    auto* found = items<std::int64_t>(counts_info, rows);
    if (starts[0] < 0 || !std::is_sorted(starts, starts + rows + 1) ||
        starts[rows] > text_info.size)
        throw py::value_error("the offsets lie outside the text");

    py::gil_scoped_release release;
    for (py::ssize_t row = 0; row < rows; ++row) {
        const std::string_view cell(characters + starts[row], starts[row + 1] - starts[row]);
        found[row] = sample_cells::parse_cell(cell, out + 2 * row * width, width);
    }
}

} // namespace

PYBIND11_MODULE(sample_cells, module) {
    module.def("parse", &parse, py::arg("text"), py::arg("offsets"), py::arg("samples"),
               py::arg("counts"),
               "Fill complex64 `samples` (rows, width) from the cells between int32 `offsets`.\n"
               "int64 `counts` get each cell's number of samples, or ~offset of its first fault.");
}
