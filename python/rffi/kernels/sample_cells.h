// Cells such as "[0.2147587 +1.5e-01j -0.1+0.j]" to complex samples.
//
//   cell   = ["array("] ["["] {sample} ["]"] [", dtype=complex64)"]
//   sample = ["np.complex64"] ["("] real ("+" | "-") real ("j" | "i") [")"]
//
// Blanks, commas and semicolons part samples, and NumPy pads with blanks inside one. A real part
// alone is never a sample, so a number can be neither split in two nor joined to its neighbour.

#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

namespace sample_cells {

class Cursor {
public:
    explicit Cursor(std::string_view text) : _at(text.data()), _end(_at + text.size()) {}

    const char* position() const { return _at; }
    bool at_end() const { return _at == _end; }
    bool is_at(char wanted) const { return !at_end() && *_at == wanted; }

    bool take(char wanted) {
        const bool found = is_at(wanted);
        _at += found;
        return found;
    }

    bool take(std::string_view wanted) {
        const bool found = std::string_view(_at, _end - _at).substr(0, wanted.size()) == wanted;
        _at += found ? wanted.size() : 0;
        return found;
    }

    void skip_blanks() {
        while (!at_end() && is_blank(*_at))
            ++_at;
    }

    bool skip_separators() {
        const char* start = _at;
        while (!at_end() && (is_blank(*_at) || *_at == ',' || *_at == ';'))
            ++_at;
        return _at != start;
    }

    // Signs are random, so they are taken without a branch.
    bool take_real(float& value, bool needs_sign) {
        if (at_end())
            return false;
        const bool negative = *_at == '-';
        const bool has_sign = negative | (*_at == '+');
        _at += has_sign;
        if (needs_sign) {
            if (!has_sign)
                return false;
            skip_blanks();
        }
        if (at_end() || *_at == '-')
            return false;
        const auto [next, error] = std::from_chars(_at, _end, value);
        if (error != std::errc() && !take_tiny(value))
            return false;
        _at = next;
        value *= 1.0f - 2.0f * negative;
        return std::isfinite(value);
    }

private:
    static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

    // A file written from doubles may hold values that underflow a float.
    bool take_tiny(float& value) const {
        double wide = 0;
        if (std::from_chars(_at, _end, wide).ec != std::errc() || wide > 1)
            return false;
        value = static_cast<float>(wide);
        return true;
    }

    const char* _at;
    const char* _end;
};

inline bool take_sample(Cursor& cursor, float& real, float& imag) {
    const bool wrapped =
        cursor.take('(') || cursor.take("np.complex64(") || cursor.take("np.complex128(");
    if (!cursor.take_real(real, false))
        return false;
    cursor.skip_blanks();
    if (cursor.take('j')) { // Python's lists leave out a real part of zero
        imag = std::exchange(real, 0.0f);
        return wrapped ? cursor.take(')') : cursor.is_at(',') || cursor.is_at(']');
    }
    return cursor.take_real(imag, true) &&
           (cursor.take('j') || cursor.take('i') || cursor.take('J') || cursor.take('I')) &&
           (!wrapped || cursor.take(')'));
}

// Stores the first `width` samples. Returns how many the cell holds, or ~offset of the first fault.
inline std::int64_t parse_cell(std::string_view cell, float* samples, std::int64_t width) {
    Cursor cursor(cell);
    const auto fault_at = [&](const char* place) { return ~std::int64_t(place - cell.data()); };

    cursor.skip_blanks();
    const bool is_repr = cursor.take("array(");
    const bool bracketed = cursor.take('[');
    cursor.skip_blanks();

    std::int64_t count = 0;
    for (bool parted = true; !(bracketed ? cursor.take(']') : cursor.at_end()); ++count) {
        const char* start = cursor.position();
        float real = 0, imag = 0;
        if (!parted || !take_sample(cursor, real, imag))
            return fault_at(start);
        if (count < width) {
            samples[2 * count] = real;
            samples[2 * count + 1] = imag;
        }
        parted = cursor.skip_separators();
    }

    cursor.skip_separators();
    if (is_repr && !(cursor.take("dtype=complex64)") || cursor.take(')')))
        return fault_at(cursor.position());
    cursor.skip_blanks();
    return cursor.at_end() ? count : fault_at(cursor.position());
}

} // namespace sample_cells
