// The texts that std::to_chars gives floats, many times as fast at the sizes that samples have.
// A row holds 576 of them, which would otherwise take longer than receiving its frame.

#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

// For a block of floats, the fewest digits that read back as each, and of those the nearest.
struct Decimals {
    static constexpr std::size_t count = 64;

    float values[count];
    std::int32_t first_digits[count]; // 0 for a value that is left to std::to_chars
    std::int32_t exponents[count];
    std::int32_t rest_counts[count];
    std::uint64_t rests[count]; // The further digits as text, padded with zeros.

    void find();
};

// Writes the floats of an array, one after another.
class FloatTexts {
public:
    FloatTexts(const float* values, std::size_t count) : _next(values), _end(values + count) {}

    // Returns the text's end. It may touch 24 bytes, however short the text is.
    char* put_next(char* out, bool signed_always = false) {
        if (_at == Decimals::count)
            find_more();
        const std::size_t at = _at++;
        const float value = _found.values[at];
        const char first = '0' + _found.first_digits[at];
        const int exponent = _found.exponents[at], rest_count = _found.rest_counts[at];
        const std::uint64_t rest = _found.rests[at];

        // Signs are random, so they are written without a branch.
        *out = '+' + ('-' - '+') * std::signbit(value);
        out += signed_always | std::signbit(value);
        if (first == '0')
            return std::to_chars(out, out + 23, std::abs(value)).ptr;
        if (exponent > 0) {
            *out = first;
            put_bytes(out + 1, rest);
            out[exponent + 1] = '.';
            put_bytes(out + exponent + 2, rest >> 8 * exponent);
            return out + (rest_count > exponent ? rest_count + 2 : exponent + 1);
        }
        if (exponent + (rest_count > 0) >= -3) {
            // Whether a sample reaches 1 is random too.
            std::memcpy(out, "0.000000", 8);
            out[(exponent < 0) - exponent] = first;
            put_bytes(out + 2 - exponent, rest);
            return out + 1 + (rest_count > exponent) - exponent + rest_count;
        }
        out[0] = first;
        out[1] = '.';
        put_bytes(out + 2, rest);
        out += 1 + (rest_count > 0) + rest_count;
        for (const int character : {+'e', +'-', '0' - exponent / 10, '0' - exponent % 10})
            *out++ = character;
        return out;
    }

private:
    static void put_bytes(char* out, std::uint64_t lowest_first) {
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
            lowest_first = __builtin_bswap64(lowest_first);
        std::memcpy(out, &lowest_first, sizeof lowest_first);
    }

    void find_more() {
        const std::size_t count = std::min<std::size_t>(Decimals::count, _end - _next);
        std::copy_n(_next, count, _found.values);
        _found.find();
        _next += count;
        _at = 0;
    }

    const float *_next, *_end;
    Decimals _found{};
    std::size_t _at = Decimals::count;
};
