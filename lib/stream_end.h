// SPDX-License-Identifier: GPL-3.0-or-later
// How a stream ends. GNU Radio gives a block no last call in which to finish its work, and drops
// what is in its buffers when it is stopped, so this alone looks past `gr::block`.
#pragma once

#include <gnuradio/rffi/cut_off.h>
#include <gnuradio/rffi/unread_items.h>

#include <atomic>
#include <future>
#include <optional>

namespace gr::rffi {

//! How many items are left on input 0, once the block that writes them has ended.
std::optional<int> final_input_count(gr::block& block);

//! Answers `was_cut_off` from any thread.
struct knows_its_end {
    virtual ~knows_its_end() = default;
    virtual bool is_cut_off() const = 0;
};

//! GNU Radio calls `stop` however a block's thread ends. An override calls this one first.
class watched_block : virtual public gr::block, public knows_its_end {
public:
    bool stop() override;
    bool is_cut_off() const override { return d_is_cut_off; }

private:
    std::atomic<bool> d_is_cut_off = false;
};

//! A block that leaves, for `unread_items`, what it had no time to write before it was stopped.
class leaves_items {
public:
    using items_by_port = std::vector<std::vector<char>>;

    //! Waits until the block has stopped.
    const std::vector<char>& left_on(int port) const {
        return std::shared_future(d_left).get().at(port);
    }

protected:
    ~leaves_items() = default;

    //! For `start`.
    void expect_to_leave() { d_left = (d_promise = {}).get_future(); }
    //! For `stop`.
    void leave(items_by_port items) { d_promise.set_value(std::move(items)); }

private:
    std::promise<items_by_port> d_promise;
    std::shared_future<items_by_port> d_left;
};

} // namespace gr::rffi
