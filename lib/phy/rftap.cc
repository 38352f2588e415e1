// SPDX-License-Identifier: GPL-3.0-or-later
#include "rftap.h"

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

void put_radiotap(writer& out, const frame& f) {
    enum field : uint32_t {
        flags = 1 << 1,
        rate = 1 << 2,
        channel = 1 << 3,
        mcs = 1 << 19,
        vht = 1 << 21
    };
    constexpr uint8_t short_preamble = 0x02, ends_with_fcs = 0x10;
    constexpr uint16_t cck = 0x20, ofdm = 0x40, band_2_ghz = 0x80, band_5_ghz = 0x100;
    constexpr uint8_t mcs_all_known = 0x3f, mcs_short_gi = 0x04;
    constexpr uint16_t vht_stbc_guard_and_width_known = 0x45;
    const field speed = f.format == frame_format::ht    ? mcs
                        : f.format == frame_format::vht ? vht
                                                        : rate;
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
        out.put(mcs_all_known);
        out.put<uint8_t>(f.short_gi ? mcs_short_gi : 0);
        out.put<uint8_t>(f.mcs);
    } else if (speed == vht) {
        out.put(vht_stbc_guard_and_width_known);
        out.put<uint16_t>(f.short_gi ? mcs_short_gi : 0); // Flags, and a width of 20 MHz.
        out.put<uint64_t>(16 * f.mcs + 1);                // One stream for one user, with BCC.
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
