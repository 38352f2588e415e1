// SPDX-License-Identifier: GPL-3.0-or-later
#include "ldpc_code.h"

#include <algorithm>
#include <climits>

namespace gr::rffi::phy {
namespace {

struct check {
    std::vector<int> places, messages;
};

//! Layer after layer. Each check's places ascend.
std::vector<check> checks_of(const ldpc_code& code) {
    std::vector<check> checks;
    for (const auto& layer : code.layers)
        for (int n = 0; n < code.block_bits; ++n) {
            check& c = checks.emplace_back();
            for (const auto& [block, shift] : layer)
                c.places.push_back(block * code.block_bits + (n + shift) % code.block_bits);
            c.messages.resize(layer.size());
        }
    return checks;
}

soft_bit certain(bool bit) {
    return bit ? max_soft_bit : -max_soft_bit;
}

bool fails(const check& c, const std::vector<int>& beliefs) {
    const auto is_one = [&](int place) { return beliefs[place] > 0; };
    return std::count_if(c.places.begin(), c.places.end(), is_one) % 2;
}

void encode(const ldpc_code& code, const std::vector<check>& checks, ldpc_word& word) {
    const int size = code.block_bits, first = code.data_bits();
    std::vector<int> bits(code.codeword_bits());
    std::copy_n(word.begin(), first, bits.begin());
    // The first parity block is the sum of all layers over the data.
    std::vector<int> total(size);
    for (size_t n = 0; n < checks.size(); ++n)
        total[n % size] ^= fails(checks[n], bits);
    std::copy(total.begin(), total.end(), bits.begin() + first);
    // Each further bit is the only unknown one in a check.
    for (size_t n = 0; n < checks.size() - size; ++n)
        bits[first + size + n] = fails(checks[n], bits);
    std::transform(bits.begin() + first, bits.end(), word.begin() + first, certain);
}

void update(check& c, int offset, std::vector<int>& beliefs) {
    // As in the kernel, which holds beliefs negated in eight bits.
    const auto saturate = [](int belief) { return std::clamp(belief, -127, 128); };
    std::vector<int> from_elsewhere;
    for (size_t i = 0; i < c.places.size(); ++i)
        from_elsewhere.push_back(saturate(beliefs[c.places[i]] - c.messages[i]));
    for (size_t i = 0; i < c.places.size(); ++i) {
        int least = INT_MAX;
        bool parity = false;
        for (size_t other = 0; other < c.places.size(); ++other)
            if (other != i) {
                least = std::min(least, std::abs(from_elsewhere[other]));
                parity ^= from_elsewhere[other] > 0;
            }
        const int strength = std::max(std::min(least, ldpc_max_message) - offset, 0);
        c.messages[i] = parity ? strength : -strength;
        beliefs[c.places[i]] = saturate(from_elsewhere[i] + c.messages[i]);
    }
}

} // namespace

void add_parity_reference(const ldpc_code& code, ldpc_word& word) {
    encode(code, checks_of(code), word);
}

bool correct_reference(const ldpc_code& code, ldpc_word& word) {
    std::vector<check> checks = checks_of(code);
    std::vector<int> beliefs(word.begin(), word.begin() + code.codeword_bits());
    const auto decide = [&] {
        for (int n = 0; n < code.data_bits(); ++n)
            word[n] = certain(beliefs[n] > 0);
        encode(code, checks, word);
        return std::equal(beliefs.begin(), beliefs.end(), word.begin(),
                          [](int belief, int decision) { return belief * decision >= 0; });
    };
    if (decide())
        return true;

    int fewest_failed = INT_MAX, best_pass = 0;
    for (int pass = 0; pass < ldpc_max_passes && pass <= best_pass + ldpc_max_idle_passes; ++pass) {
        int failed_checks = 0;
        for (check& c : checks) {
            failed_checks += fails(c, beliefs);
            update(c, code.message_offset(), beliefs);
        }
        if (decide())
            return true;
        if (failed_checks < fewest_failed) {
            fewest_failed = failed_checks;
            best_pass = pass;
        }
    }
    return false;
}

} // namespace gr::rffi::phy
