// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

namespace gr::rffi {

constexpr double sample_rate_hz = 20e6;
constexpr int preamble_offset = 32; //!< From a burst's first sample to its stored preamble.
constexpr int preamble_samples = 288;
constexpr int max_mpdu_bytes = 9920; //!< 802.11n allows 7991; this rounds an item to whole pages.

enum class frame_format : uint8_t { legacy, ht, vht, he };

//! What became of a burst, or of one MPDU in it.
enum class frame_outcome : uint8_t {
    decoded,         //!< The FCS is good.
    bad_fcs,         //!< The headers were read, the payload is corrupt.
    bad_signal,      //!< The SIGNAL field is corrupt.
    bad_ht_signal,   //!< HT-SIG is corrupt, or contradicts SIGNAL.
    interrupted,     //!< Another preamble began inside the burst.
    truncated,       //!< The input begins or ends inside the burst.
    overflow,        //!< The radio dropped samples inside the burst.
    ht_multi_stream, //!< This and the rest are recognised, not decoded.
    ht_40_mhz,
    ht_stbc,
    ht_ldpc,
    ht_greenfield,
    vht,
    he,
};
constexpr int frame_outcome_count = static_cast<int>(frame_outcome::he) + 1;

/*!
 * One MPDU, or one burst that yields none: the stream item that the receiver puts out.
 * Python sees it as the NumPy record `rffi.frame_dtype`.
 */
struct frame {
    int64_t sample_index;         //!< First sample of the short training field, at 20 MS/s.
    double time_s;                //!< Of that sample: by `rx_time` tags, else by counting.
    uint64_t transmitter_address; //!< First octet in bits 47..40; valid if `has_transmitter`.
    float cfo_hz;                 //!< From the long training field.
    float snr_db;                 //!< Preamble power over noise power in 20 MHz.
    float power_dbfs;             //!< Preamble power; 0 is a magnitude of 1.
    float rate_mbps;              //!< 0 where unknown.
    uint32_t sample_count;        //!< Length of the burst by its headers, else of its preamble.
    uint32_t length_bytes;        //!< Of the MPDU with its FCS, else as the header claims, else 0.
    uint32_t fcs;                 //!< The MPDU's last four bytes, little-endian.
    uint16_t mpdu_index;          //!< 0 for a burst's first item; counts up through an A-MPDU.
    frame_format format;
    frame_outcome outcome;
    int8_t mcs;           //!< -1 unless HT.
    bool short_gi;        //!< HT short guard interval.
    bool has_transmitter; //!< The FCS is good and the MPDU names its transmitter.
    //! This item stands for its burst in a dataset: the burst's first MPDU with a transmitter
    //! that `preamble_tap` lets through.
    bool selected;
    uint32_t mpdu_bytes; //!< How much of `mpdu` is filled; 0 for a burst that yields none.
    std::complex<float> preamble[preamble_samples]; //!< The input's own samples, untouched.
    uint8_t mpdu[max_mpdu_bytes];
};
static_assert(sizeof(frame) == 3 * 4096, "GNU Radio rounds buffers up to whole pages and items");

} // namespace gr::rffi
