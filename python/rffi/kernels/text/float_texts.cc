#include "float_texts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/float_texts.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace float_texts::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
constexpr hn::RebindToUnsigned<decltype(d)> d_bits;
using Doubles = hn::Vec<decltype(d)>;

constexpr double ten_to(int power) {
    return power ? 10 * ten_to(power - 1) : 1;
}

HWY_INLINE Doubles all(double value) {
    return hn::Set(d, value);
}

HWY_INLINE void put(Doubles integers, std::int32_t* to) {
    const hn::Rebind<std::int32_t, decltype(d)> d_int;
    hn::StoreU(hn::DemoteTo(d_int, integers), d_int, to);
}

// From numbers of nine digits.
HWY_INLINE void spell(Doubles number, Decimals& out, std::size_t at) {
    auto text = hn::Zero(d_bits);
    Doubles leading = number, last_digits = all(0), count = all(0);
#pragma GCC unroll 8
    for (int place = 1; place <= 8; ++place) {
        const Doubles before = hn::Floor((number + all(0.5)) * all(1 / ten_to(place)));
        const Doubles digit = hn::NegMulAdd(before, all(10), leading);
        // Added to 2^52, an integer stands in the lowest bits.
        const auto character = hn::BitCast(d_bits, digit + all(0x1p52 + '0'));
        text = hn::ShiftLeft<8>(text) | (character & hn::Set(d_bits, 0xff));
        last_digits += digit;
        count += hn::Min(last_digits, all(1));
        leading = before;
    }
    hn::StoreU(text, d_bits, out.rests + at);
    put(count, out.rest_counts + at);
    put(leading, out.first_digits + at);
}

// To nine digits, of which the last are zeros where fewer serve. 0 is left to std::to_chars.
HWY_INLINE Doubles shorten(Decimals& out, std::size_t at) {
    const hn::Rebind<float, decltype(d)> d_float;
    const Doubles size = hn::Abs(hn::PromoteTo(d, hn::LoadU(d_float, out.values + at)));
    const Doubles power_of_two = hn::And(size, all(INFINITY));
    // Within these limits, every float has been compared with std::to_chars. A power of two is
    // nearer to the float below it than to the one above.
    const auto is_plain =
        hn::And(hn::And(size > all(0x1p-40), size < all(0x1p13)), size > power_of_two);

    // The power of ten that puts neighbouring floats between 1 and 10 apart.
    const Doubles spacing = power_of_two * all(0x1p-23);
    const auto biased_exponent = hn::ShiftRight<52>(hn::BitCast(d_bits, spacing));
    const Doubles halvings = all(0x1p52 + 1023) - (hn::BitCast(d, biased_exponent) | all(0x1p52));
    const Doubles power = hn::Ceil(halvings * all(0.30103));
    const auto power_bits = hn::BitCast(d_bits, power + all(0x1p52));
    Doubles scale = all(1);
#pragma GCC unroll 5
    for (const int bit : {1, 2, 4, 8, 16}) {
        const auto is_set = hn::RebindMask(d, hn::TestBit(power_bits, hn::Set(d_bits, bit)));
        scale *= hn::IfThenElse(is_set, all(ten_to(bit)), all(1));
    }

    // At most one multiple of ten then reads back as this float. If none does, an integer will.
    const Doubles scaled = size * scale, rounder = hn::Round(scaled * all(0.1)) * all(10);
    const auto rounder_serves = hn::Abs(rounder - scaled) < spacing * scale * all(0.5);
    const Doubles number = hn::IfThenElse(rounder_serves, rounder, hn::Round(scaled));
    const auto lacks_one = number < all(ten_to(8)), lacks_two = number < all(ten_to(7));
    const Doubles places =
        hn::IfThenElse(lacks_two, all(6), hn::IfThenElse(lacks_one, all(7), all(8)));
    const Doubles padding =
        hn::IfThenElse(lacks_two, all(100), hn::IfThenElse(lacks_one, all(10), all(1)));
    put(places - power, out.exponents + at);
    return hn::IfThenElseZero(is_plain, number * padding);
}

// In two loops, each short enough for the processor to work on several rounds at once.
void find_decimals(Decimals& out) {
    double numbers[Decimals::count];
    for (std::size_t at = 0; at < Decimals::count; at += hn::Lanes(d))
        hn::StoreU(shorten(out, at), d, numbers + at);
    for (std::size_t at = 0; at < Decimals::count; at += hn::Lanes(d))
        spell(hn::LoadU(d, numbers + at), out, at);
}

} // namespace float_texts::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace float_texts {

HWY_EXPORT(find_decimals);

void find(Decimals& decimals) {
    HWY_DYNAMIC_DISPATCH(find_decimals)(decimals);
}

} // namespace float_texts

void Decimals::find() {
    float_texts::find(*this);
}
#endif
