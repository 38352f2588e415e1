// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/mac_fields.h>
#include <gnuradio/rffi/measurements.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>

namespace gr::rffi {

constexpr double sample_rate_hz = 20e6;
constexpr int preamble_offset = 32; //!< From a burst's first sample to its stored preamble.
constexpr int preamble_samples = 288;
constexpr int longest_burst_samples = 109680; //!< 4095 bytes at 6 Mb/s.
constexpr int max_mpdu_bytes = 11454;         //!< What 802.11ac allows.

enum class frame_format : uint8_t { legacy, ht, vht, he, eht, dsss };
inline constexpr std::array frame_format_names = {"legacy", "ht", "vht", "he", "eht", "dsss"};

//! At 1 + 16 type + subtype of the Frame Control field (9.2.4.1.3). Empty if unknown or reserved.
inline constexpr std::array<const char*, 49> frame_type_names = {
    "",
    // Management
    "association_request", "association_response", "reassociation_request",
    "reassociation_response", "probe_request", "probe_response", "timing_advertisement", "",
    "beacon", "atim", "disassociation", "authentication", "deauthentication", "action",
    "action_no_ack", "",
    // Control
    "", "", "trigger", "tack", "report_poll", "ndp_announcement", "control_extension",
    "control_wrapper", "block_ack_request", "block_ack", "ps_poll", "rts", "cts", "ack", "cf_end",
    "cf_end_ack",
    // Data
    "data", "data_cf_ack", "data_cf_poll", "data_cf_ack_poll", "null_data", "cf_ack", "cf_poll",
    "cf_ack_poll", "qos_data", "qos_data_cf_ack", "qos_data_cf_poll", "qos_data_cf_ack_poll",
    "qos_null", "", "qos_cf_poll", "qos_cf_ack_poll"};

//! What spoils a fingerprint although the frame may decode: the bits of `frame_facts::flaws`.
enum frame_flaw : uint8_t {
    cut_start = 1 << 0,  //!< The recording lacks the burst's start, as after a squelch.
    clipped = 1 << 1,    //!< The receiver's converter reached its limit.
    gain_step = 1 << 2,  //!< The receiver's gain changed inside the burst.
    overlapped = 1 << 3, //!< Another signal lies over the preamble.
    not_finite = 1 << 4, //!< A sample is NaN or infinite.
};
inline constexpr std::array frame_flaw_names = {"cut_start", "clipped", "gain_step", "overlapped",
                                                "not_finite"};

//! What became of a burst, or of one MPDU in it.
enum class frame_outcome : uint8_t {
    decoded,       //!< The FCS is good.
    bad_fcs,       //!< The headers were read, the payload is corrupt.
    bad_signal,    //!< The SIGNAL field is corrupt.
    bad_ht_signal, //!< A later format's signal field is corrupt, or contradicts SIGNAL.
    interrupted,   //!< Another preamble began inside the burst.
    truncated,     //!< The input ends inside the burst.
    overflow,      //!< The radio dropped samples inside the burst.
    other_channel, //!< 802.11b that spills over from a neighbouring channel.
    ht_greenfield, //!< This and the rest are recognised, not decoded.
    first_refusal, //!< From here on, `outcome_of` gives each format and reason a code.
};

//! Why the data of a burst in one of the formats `ht` to `eht` is not decoded.
enum class refusal_reason : uint8_t {
    multi_stream, //!< One antenna cannot separate them.
    multi_user,
    wide,        //!< The input's band does not hold it, or it is wider than 80 MHz.
    no_data,     //!< It only sounds the channel.
    unsupported, //!< Any other variant.
};
inline constexpr std::array refusal_reason_names = {"multi_stream", "multi_user", "wide", "no_data",
                                                    "unsupported"};

constexpr frame_outcome outcome_of(frame_format format, refusal_reason reason) {
    return frame_outcome(int(frame_outcome::first_refusal) + int(reason) +
                         (int(format) - int(frame_format::ht)) * refusal_reason_names.size());
}
constexpr int frame_outcome_count =
    int(outcome_of(frame_format::eht, refusal_reason::unsupported)) + 1;

//! Of a code below `frame_outcome_count`. A refusal's is like "vht_multi_stream".
inline std::string frame_outcome_name(int code) {
    constexpr std::array names = {"decoded",       "bad_fcs",       "bad_signal",
                                  "bad_ht_signal", "interrupted",   "truncated",
                                  "overflow",      "other_channel", "ht_greenfield"};
    static_assert(names.size() == size_t(frame_outcome::first_refusal));
    const int refusal = code - names.size(), reasons = refusal_reason_names.size();
    if (refusal < 0)
        return names[code];
    return std::string(frame_format_names[int(frame_format::ht) + refusal / reasons]) + "_" +
           refusal_reason_names[refusal % reasons];
}

constexpr bool is_other_format(frame_outcome outcome) {
    return outcome >= frame_outcome::ht_greenfield;
}

//! How a burst was sent, as far as its headers say.
struct transmission {
    uint16_t width_mhz = 20;   //!< As if the channel had its full clock.
    uint8_t training_size = 0; //!< 1, 2 or 4 for HE-LTF and EHT-LTF.
    bool ldpc = false;
    bool stbc = false;
    bool beamformed = false;
    bool dual_carrier = false;
    bool extended_range = false;
    bool upper_half = false; //!< Extended range on 106 subcarriers.
};

//! All that is known of a frame but its bytes. Only a burst that names its transmitter is measured.
struct frame_facts : measurements, mac_fields, transmission {
    int64_t sample_index; //!< First sample of the short training field, at 20 MS/s.
    double time_s;        //!< Of that sample: by `rx_time` tags, else by counting.
    double frequency_hz;  //!< The channel's centre: by `rx_freq` tags, else as given, else 0.
    uint64_t transmitter_address; //!< First octet in bits 47..40. By `has_transmitter` or `clue`.
    //! A digest of `preamble_samples` of the burst's exact samples and of the FCS, if that is good.
    uint64_t frame_id;
    float bandwidth_hz;    //!< Of the channel, and the rate of the samples.
    float cfo_hz;          //!< From the long training field, refined by the pilots.
    float snr_db;          //!< Preamble power over noise power in 20 MHz.
    float power_dbfs;      //!< Preamble power; 0 is a magnitude of 1.
    float rate_mbps;       //!< 0 where unknown.
    uint32_t sample_count; //!< Length of the burst by its headers, else of its preamble.
    uint32_t length_bytes; //!< Of the MPDU with its FCS, else as the header claims, else 0.
    uint32_t fcs;          //!< The MPDU's last four bytes, little-endian.
    uint16_t mpdu_index;   //!< 0 for a burst's first item; counts up through an A-MPDU.
    uint16_t guard_ns;     //!< OFDM's guard interval, as if the channel had its full clock.
    frame_format format;
    frame_outcome outcome;
    uint8_t frame_type;   //!< Index into `frame_type_names`; 0 if unknown.
    uint8_t flaws;        //!< `frame_flaw` bits.
    int8_t mcs;           //!< -1 for legacy and 802.11b.
    bool short_gi;        //!< The short guard interval.
    bool short_preamble;  //!< 802.11b's.
    bool has_transmitter; //!< The FCS is good and the MPDU names its transmitter.
    //! This item stands for its burst in a dataset: the burst's first MPDU with a transmitter
    //! that `preamble_tap` lets through.
    bool selected;
    sender_clue clue; //!< In a burst's first item, unless `preamble_tap` filters that sender out.
    uint32_t mpdu_bytes; //!< How much of `mpdu` is filled; 0 for a burst that yields none.
    std::complex<float> preamble[preamble_samples]; //!< The input's own samples, untouched.
};

/*!
 * One MPDU, or one burst that yields none: the stream item that the receiver puts out.
 * Python sees it as the NumPy record `rffi.frame_dtype`.
 */
struct frame : frame_facts {
    uint8_t mpdu[4 * 4096 - sizeof(frame_facts)];
};

//! One RFtap packet, as a stream item. Python sees it as `rffi.rftap_dtype`.
struct rftap_record {
    double time_s;
    uint32_t size_bytes; //!< How much of `packet` is filled.
    uint8_t packet[16372];
};

// GNU Radio rounds a buffer up until it holds both whole pages and whole items.
static_assert(sizeof(frame) == 4 * 4096 && sizeof(rftap_record) == 4 * 4096);
static_assert(sizeof(frame::mpdu) >= max_mpdu_bytes);

} // namespace gr::rffi
