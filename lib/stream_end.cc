// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream_end.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::rffi {

std::optional<int> final_input_count(gr::block& block) {
    const auto input = block.detail()->input(0);
    const gr::thread::scoped_lock lock(*input->mutex());
    return input->done() ? std::optional(input->items_available()) : std::nullopt;
}

bool watched_block::stop() {
    d_is_cut_off = detail() && !detail()->done();
    return true;
}

bool was_cut_off(gr::basic_block& block) {
    if (const auto* ours = dynamic_cast<const knows_its_end*>(&block))
        return ours->is_cut_off();
    const auto* other = dynamic_cast<const gr::block*>(&block);
    return other && other->detail() && !other->detail()->done();
}

std::vector<char> unread_items(gr::block& block) {
    if (!block.detail() || block.detail()->done())
        return {};
    const auto input = block.detail()->input(0);
    const auto writer = input->buffer()->link();
    std::vector<char> items;
    if (const auto* leaver = dynamic_cast<const leaves_items*>(writer.get()))
        items = leaver->left_on(writer->detail()->output(0) == input->buffer() ? 0 : 1);

    const gr::thread::scoped_lock lock(*input->mutex());
    const auto* first = static_cast<const char*>(input->read_pointer());
    items.insert(items.begin(), first, first + input->items_available() * input->get_sizeof_item());
    return items;
}

} // namespace gr::rffi
