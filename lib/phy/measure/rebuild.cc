// SPDX-License-Identifier: GPL-3.0-or-later
#include "rebuild.h"

#include "phy/ofdm/convolutional_code.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "phy/measure/rebuild.cc"
#include <hwy/foreach_target.h>

#include "split-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::rffi::phy::HWY_NAMESPACE {

//! The inverse of `demap`, for bits of +-1, and of 0 on the subcarriers that carry none.
void map_axis(const soft_bit* bits, int bit_count, float unit, per_subcarrier<float>& out) {
    const hn::Rebind<soft_bit, decltype(d)> bytes;
    const hn::Rebind<int32_t, decltype(d)> integers;
    for (int bin = 0; bin < fft_size; bin += lanes) {
        floats level = hn::Zero(d);
        for (int bit = bit_count - 1; bit >= 0; --bit) {
            const auto signs =
                hn::PromoteTo(integers, hn::LoadU(bytes, bits + bit * fft_size + bin));
            level = hn::ConvertTo(d, signs) * (hn::Set(d, 1 << (bit_count - 1 - bit)) - level);
        }
        put(level * hn::Set(d, unit), out, bin);
    }
}

} // namespace gr::rffi::phy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::rffi::phy {
namespace {

HWY_EXPORT(map_axis);

constexpr int steps_per_word = 48;

//! A, B, A, B, ... as +-1 for four steps, by four bits of A and, above them, four of B.
constexpr auto soft_code_bits = [] {
    std::array<std::array<soft_bit, 8>, 256> table{};
    for (int nibbles = 0; nibbles < 256; ++nibbles)
        for (int n = 0; n < 8; ++n)
            table[nibbles][n] = (nibbles >> (n / 2 + n % 2 * 4) & 1) ? 1 : -1;
    return table;
}();

//! Writes 2 x `steps_per_word` code bits, for the message bits from `first_bit` on.
void encode(const uint8_t* bits, int first_bit, soft_bit* out) {
    uint64_t message, outputs[2] = {};
    // The encoder remembers the byte before, which at a field's start is zero.
    std::memcpy(&message, bits + std::max(first_bit / 8 - 1, 0), sizeof(message));
    message <<= first_bit < 8 ? 8 : 0;
    for (int output = 0; output < 2; ++output) {
        for (int delay = 0; delay <= tail_bits; ++delay)
            if (generators[output] >> delay & 1)
                outputs[output] ^= message << delay;
        outputs[output] >>= 8 + first_bit % 8;
    }
    for (int step = 0; step < steps_per_word; step += 4) {
        const auto& four =
            soft_code_bits[(outputs[0] >> step & 15) | (outputs[1] >> step & 15) << 4];
        std::memcpy(out + 2 * step, four.data(), four.size());
    }
}

float subcarrier_amplitude(int edge_subcarrier) {
    return 1 / std::sqrt(2.0f * edge_subcarrier);
}

} // namespace

const split_spectrum& training_spectrum(int edge_subcarrier) {
    const auto build = [](int edge) {
        split_spectrum out{};
        for (int k = -edge; k <= edge; ++k)
            out.re(k) = long_training_value(k) * subcarrier_amplitude(edge);
        return out;
    };
    static const split_spectrum legacy = build(legacy_edge), ht = build(ht_edge);
    return edge_subcarrier == ht_edge ? ht : legacy;
}

void rebuild_symbol(const uint8_t* bits, int symbol, const modulation& scheme, pilot_values pilots,
                    split_spectrum& out) {
    const int step_count = scheme.data_bits_per_symbol();
    std::array<soft_bit, 2 * (std::tuple_size_v<soft_symbol> + steps_per_word)> code;
    for (int step = 0; step < step_count; step += steps_per_word)
        encode(bits, symbol * step_count + step, &code[2 * step]);
    map_symbol(code.data(), scheme, pilots, out);
}

void map_symbol(const soft_bit* code, const modulation& scheme, pilot_values pilots,
                split_spectrum& out) {
    soft_symbol mapped;
    scheme.from_code_order(code, mapped.data());

    const float amplitude = subcarrier_amplitude(scheme.edge_subcarrier());
    const float unit = amplitude / scheme.rms_amplitude();
    const int bit_count = scheme.bits_per_axis();
    HWY_DYNAMIC_DISPATCH(map_axis)(&mapped[0], bit_count, unit, out.re);
    HWY_DYNAMIC_DISPATCH(map_axis)(&mapped[bit_count * fft_size], bit_count, unit, out.im);
    for (const int k : scheme.plan().pilots)
        out.re(k) = *pilots++ * amplitude;
}

} // namespace gr::rffi::phy
#endif
