// Columns of numbers to CSV lines. Every number is the shortest text that reads back exactly.

#include "text/float_texts.h"

#include <pybind11/pybind11.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace py = pybind11;

namespace {

using Sample = std::complex<float>;

constexpr std::size_t longest_real = 25; // "+2.2250738585072014e-308", and one to spare

// Writes the numbers of an array, one after another.
template <typename T>
class Texts {
public:
    Texts(const T* values, std::size_t) : _next(values) {}

    char* put_next(char* out, bool signed_always = false) {
        *out = '+';
        out += signed_always && !std::signbit(*_next);
        return std::to_chars(out, out + longest_real, *_next++).ptr;
    }

private:
    const T* _next;
};

template <>
class Texts<float> : public FloatTexts {
    using FloatTexts::FloatTexts;
};

template <typename T>
class Texts<std::complex<T>> {
public:
    Texts(const std::complex<T>* values, std::size_t count)
        : _parts(reinterpret_cast<const T*>(values), 2 * count) {}

    char* put_next(char* out) {
        out = _parts.put_next(_parts.put_next(out), true);
        *out++ = 'j';
        return out;
    }

private:
    Texts<T> _parts;
};

char* put(char* out, std::string_view text) {
    return std::copy(text.begin(), text.end(), out);
}

struct Column {
    std::size_t rows;
    std::size_t longest_cell;
    std::function<char*(char* out)> put_next_cell;
};

// The cells stay in the strings' own UTF-8.
Column text_column(const py::list& strings) {
    std::vector<std::string_view> cells;
    cells.reserve(strings.size());
    std::size_t longest = 0;
    for (const auto string : strings) {
        Py_ssize_t size;
        const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
        if (!text)
            throw py::error_already_set();
        longest = std::max(longest, cells.emplace_back(text, size).size());
    }
    return {strings.size(), longest, [cells = std::move(cells), row = 0ul](char* out) mutable {
                return put(out, cells[row++]);
            }};
}

// As in the published files, samples are [a+bj c+dj] and other vectors [a, b].
template <typename T>
Column number_column(const py::buffer_info& buffer) {
    Texts<T> texts(static_cast<const T*>(buffer.ptr), buffer.size);
    const std::size_t rows = buffer.shape.at(0);
    if (buffer.ndim == 1)
        return {rows, 2 * longest_real, [texts](char* out) mutable { return texts.put_next(out); }};

    const std::size_t width = buffer.shape[1];
    return {rows, (width + 1) * (2 * longest_real + 2), [texts, width](char* out) mutable {
                constexpr std::string_view between = std::is_same_v<T, Sample> ? " " : ", ";
                out = put(out, "\"[");
                for (std::size_t i = 0; i < width; ++i)
                    out = texts.put_next(i ? put(out, between) : out);
                return put(out, "]\"");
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

py::list join_columns(const py::list& sources, std::size_t rows) {
    std::vector<py::buffer_info> buffers;
    std::vector<Column> columns;
    std::size_t longest_row = 0;
    for (const auto source : sources) {
        if (py::isinstance<py::list>(source)) {
            columns.push_back(text_column(source.cast<py::list>()));
        } else {
            buffers.push_back(source.cast<py::buffer>().request());
            columns.push_back(number_column(buffers.back()));
        }
        if (columns.back().rows != rows)
            throw py::value_error("the columns differ in length");
        longest_row += columns.back().longest_cell + 1;
    }

    // Only the pages that are written to take up memory.
    const py::bytes text(nullptr, rows * longest_row);
    char* const first = PyBytes_AS_STRING(text.ptr());
    std::vector<char*> starts(rows + 1, first);
    {
        py::gil_scoped_release release;
        for (std::size_t row = 0; row < rows; ++row) {
            char* out = starts[row];
            for (const auto& column : columns) {
                out = column.put_next_cell(out);
                *out++ = &column == &columns.back() ? '\n' : ',';
            }
            starts[row + 1] = out;
        }
    }
    const py::memoryview whole(text);
    py::list lines(rows);
    for (std::size_t row = 0; row < rows; ++row)
        lines[row] = whole[py::slice(starts[row] - first, starts[row + 1] - first, 1)];
    return lines;
}

} // namespace

PYBIND11_MODULE(csv_rows, module) {
    module.def(
        "join_columns", &join_columns, py::arg("columns"), py::arg("rows"),
        "Views of CSV lines, from buffers of numbers and lists of text that is already quoted.");
}
