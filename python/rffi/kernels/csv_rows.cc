// Columns of numbers to CSV lines. Every number is the shortest text that reads back exactly.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace py = pybind11;

namespace {

using Sample = std::complex<float>;

constexpr std::size_t longest_real = 25; // "+2.2250738585072014e-308", and one to spare

template <typename T>
char* put(char* out, T value) {
    return std::to_chars(out, out + longest_real, value).ptr;
}

template <typename T>
char* put(char* out, std::complex<T> value) {
    out = put(out, value.real());
    *out = '+';
    out = put(out + !std::signbit(value.imag()), value.imag());
    *out++ = 'j';
    return out;
}

char* put(char* out, std::string_view text) {
    return std::copy(text.begin(), text.end(), out);
}

struct Column {
    std::size_t rows;
    std::size_t longest_cell;
    std::function<char*(char* out, std::size_t row)> put_cell;
};

Column text_column(std::vector<std::string> cells) {
    std::size_t longest = 0;
    for (const auto& cell : cells)
        longest = std::max(longest, cell.size());
    return {cells.size(), longest,
            [cells](char* out, std::size_t row) { return put(out, std::string_view(cells[row])); }};
}

// As in the published files, samples are [a+bj c+dj] and other vectors [a, b].
template <typename T>
Column number_column(const py::buffer_info& buffer) {
    const auto* values = static_cast<const T*>(buffer.ptr);
    const std::size_t rows = buffer.shape.at(0);
    if (buffer.ndim == 1)
        return {rows, 2 * longest_real,
                [=](char* out, std::size_t row) { return put(out, values[row]); }};

    const std::size_t width = buffer.shape[1];
    return {rows, (width + 1) * (2 * longest_real + 2), [=](char* out, std::size_t row) {
                constexpr std::string_view between = std::is_same_v<T, Sample> ? " " : ", ";
                out = put(out, std::string_view("\"["));
                for (std::size_t i = 0; i < width; ++i)
                    out = put(i ? put(out, between) : out, values[row * width + i]);
                return put(out, std::string_view("]\""));
            }};
}

Column number_column(const py::buffer_info& buffer) {
    if (buffer.ndim < 1 || buffer.ndim > 2 || !PyBuffer_IsContiguous(buffer.view(), 'C'))
        throw py::value_error("a column must be contiguous, with one or two dimensions");
    if (buffer.format == "f")
        return number_column<float>(buffer);
    if (buffer.format == "d")
        return number_column<double>(buffer);
    if (buffer.format == "Zf")
        return number_column<Sample>(buffer);
    if (buffer.format == "Zd")
        return number_column<std::complex<double>>(buffer);
    if ((buffer.format == "l" || buffer.format == "q") && buffer.itemsize == 8)
        return number_column<std::int64_t>(buffer);
    throw py::type_error("no CSV form for buffer format " + buffer.format);
}

py::bytes join_columns(const py::list& sources, std::size_t rows) {
    std::vector<py::buffer_info> buffers;
    std::vector<Column> columns;
    std::size_t longest_row = 0;
    for (const auto source : sources) {
        if (py::isinstance<py::list>(source)) {
            columns.push_back(text_column(source.cast<std::vector<std::string>>()));
        } else {
            buffers.push_back(source.cast<py::buffer>().request());
            columns.push_back(number_column(buffers.back()));
        }
        if (columns.back().rows != rows)
            throw py::value_error("the columns differ in length");
        longest_row += columns.back().longest_cell + 1;
    }

    const std::unique_ptr<char[]> text(new char[rows * longest_row]);
    char* out = text.get();
    {
        py::gil_scoped_release release;
        for (std::size_t row = 0; row < rows; ++row)
            for (const auto& column : columns) {
                out = column.put_cell(out, row);
                *out++ = &column == &columns.back() ? '\n' : ',';
            }
    }
    return {text.get(), static_cast<std::size_t>(out - text.get())};
}

} // namespace

PYBIND11_MODULE(csv_rows, module) {
    module.def("join_columns", &join_columns, py::arg("columns"), py::arg("rows"),
               "CSV lines from buffers of numbers and lists of text that is already quoted.");
}
