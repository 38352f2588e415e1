// SPDX-License-Identifier: GPL-3.0-or-later
#include "rftap.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gr::rffi::phy {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "both headers are little-endian");

struct writer {
    uint8_t* next;

    void put_bytes(const void* bytes, size_t count) {
        std::memcpy(next, bytes, count);
        next += count;
    }
    template <typename T>
    void put(T value) {
        put_bytes(&value, sizeof(value));
    }
};

void put_rftap(writer& out, const frame& f) {
    enum flag : uint16_t {
        link_type = 1 << 0,
        frequency = 1 << 1,
        nominal_frequency = 1 << 2,
        frequency_offset = 1 << 3,
        power = 1 << 5,
        noise = 1 << 6,
        snr = 1 << 7,
        unix_time = 1 << 9,
        time = 1 << 10,
        duration = 1 << 11,
    };
    constexpr uint32_t radiotap_link_type = 127;
    // No recording is thirty years long.
    const bool is_unix_time = f.time_s > 1e9;
    const bool is_tuned = f.frequency_hz > 0;

    uint8_t* const start = out.next;
    out.put_bytes("RFta", 4);
    writer length_field = out;
    out.put<uint16_t>(0);
    out.put<uint16_t>(link_type | (is_tuned ? frequency | nominal_frequency : 0) |
                      frequency_offset | power | noise | snr | (is_unix_time ? unix_time : 0) |
                      time | duration);
    out.put(radiotap_link_type);
    if (is_tuned) {
        out.put<double>(f.frequency_hz + f.cfo_hz);
        out.put<double>(f.frequency_hz);
    }
    out.put<double>(f.cfo_hz);
    out.put<float>(f.power_dbfs);
    out.put<float>(f.power_dbfs - f.snr_db);
    out.put<float>(f.snr_db);
    out.put<double>(std::floor(f.time_s));
    out.put<double>(f.time_s - std::floor(f.time_s));
    out.put<double>(f.sample_count / double{f.bandwidth_hz});
    // Wireshark reads the first extra word as a tag, and skips the rest if it does not know it.
    out.put_bytes("PRE1", 4);
    out.put_bytes(f.preamble, sizeof(f.preamble));
    length_field.put<uint16_t>((out.next - start) / 4);
}

//! Radiotap's code for 0.8, 1.6 and 3.2 us.
unsigned guard_code(const frame& f) {
    return f.guard_ns / 1600;
}

//! 0 for 20 MHz, 1 for 40 and 2 for 80.
unsigned width_code(const frame& f) {
    return std::min(f.width_mhz / 40, 2);
}

//! Four bits, which are all set if the MCS is unknown.
unsigned mcs_code(const frame& f) {
    return f.mcs & 15;
}

//! 1, 2 and 3 for training of the sizes 1, 2 and 4.
unsigned training_code(const frame& f) {
    return 1 + f.training_size / 2;
}

void put_ht(writer& out, const frame& f) {
    constexpr uint8_t all_known = 0x3f;
    out.put(all_known);
    out.put<uint8_t>(width_code(f) | f.short_gi << 2 | f.ldpc << 4 | f.stbc << 5);
    out.put<uint8_t>(f.mcs);
}

void put_vht(writer& out, const frame& f) {
    constexpr uint16_t stbc_guard_beam_and_width_known = 0x65;
    constexpr uint8_t widths[] = {0, 1, 4};
    out.put(stbc_guard_beam_and_width_known);
    out.put<uint8_t>(f.stbc | f.short_gi << 2 | f.beamformed << 5);
    out.put(widths[width_code(f)]);
    out.put<uint32_t>(16 * mcs_code(f) + 1); // One stream for one user.
    out.put<uint32_t>(f.ldpc);
}

void put_he(writer& out, const frame& f) {
    constexpr uint16_t mcs_carriers_code_stbc_and_width_known = 0x42e0, guard_and_beam_known = 0x12;
    constexpr unsigned width_of_106_subcarriers = 6;
    out.put<uint16_t>(mcs_carriers_code_stbc_and_width_known | f.extended_range);
    out.put(guard_and_beam_known);
    out.put<uint16_t>(mcs_code(f) << 8 | f.dual_carrier << 12 | f.ldpc << 13 | f.stbc << 15);
    out.put<uint16_t>(0);
    out.put<uint16_t>((f.upper_half ? width_of_106_subcarriers : width_code(f)) |
                      guard_code(f) << 4 | training_code(f) << 6 | f.beamformed << 14);
    out.put<uint16_t>(1 + f.stbc); // Space-time streams.
}

//! Two fields that each begin with a type and a length.
void put_eht(writer& out, const frame& f) {
    constexpr uint32_t universal_signal = 33, version_and_width_known = 0x3;
    out.put(std::array<uint32_t, 4>{universal_signal | 12 << 16,
                                    version_and_width_known | width_code(f) << 15});
    constexpr uint32_t eht = 34, guard_known = 0x4, own_mcs_code_streams_and_beam_known = 0xb6;
    out.put(std::array<uint32_t, 11>{eht | 44 << 16, guard_known,
                                     guard_code(f) << 7 | training_code(f) << 9});
    out.put<uint32_t>(own_mcs_code_streams_and_beam_known | f.ldpc << 19 | mcs_code(f) << 20 |
                      f.beamformed << 29);
}

void put_radiotap(writer& out, const frame& f) {
    enum field : uint32_t {
        flags = 1 << 1,
        rate = 1 << 2,
        channel = 1 << 3,
        mcs = 1 << 19,
        vht = 1 << 21,
        he = 1 << 23,
        typed_fields = 1 << 28,
    };
    constexpr uint8_t short_preamble = 0x02, ends_with_fcs = 0x10;
    constexpr uint16_t cck = 0x20, ofdm = 0x40, band_2_ghz = 0x80, band_5_ghz = 0x100;
    constexpr field speed_by_format[] = {rate, mcs, vht, he, typed_fields, rate};
    static_assert(std::size(speed_by_format) == frame_format_names.size());
    const field speed = speed_by_format[int(f.format)];
    const bool is_tuned = f.frequency_hz > 0;

    uint8_t* const start = out.next;
    out.put<uint16_t>(0); // Version and padding.
    writer length_field = out;
    out.put<uint16_t>(0);
    out.put<uint32_t>(flags | speed | (is_tuned ? uint32_t{channel} : 0));
    out.put<uint8_t>(ends_with_fcs | (f.short_preamble ? short_preamble : 0));
    if (speed != mcs || is_tuned) // Without a rate, this aligns the next field.
        out.put<uint8_t>(speed == rate ? 2 * f.rate_mbps : 0);
    if (is_tuned) {
        out.put<uint16_t>(std::lround(f.frequency_hz / 1e6));
        out.put<uint16_t>((f.format == frame_format::dsss ? cck : ofdm) |
                          (f.frequency_hz < 3e9 ? band_2_ghz : band_5_ghz));
    }
    if (speed == mcs) {
        put_ht(out, f);
    } else if (speed == vht) {
        put_vht(out, f);
    } else if (speed == he) {
        put_he(out, f);
    } else if (speed == typed_fields) {
        out.put<uint16_t>(0); // They are aligned to four bytes.
        put_eht(out, f);
    }
    length_field.put<uint16_t>(out.next - start);
}

} // namespace

void write_rftap(const frame& decoded, rftap_record& record) {
    writer out{record.packet};
    put_rftap(out, decoded);
    put_radiotap(out, decoded);
    out.put_bytes(decoded.mpdu, decoded.mpdu_bytes);
    record.time_s = decoded.time_s;
    record.size_bytes = out.next - record.packet;
}

} // namespace gr::rffi::phy
