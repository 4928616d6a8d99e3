#include "output/stream/ordered.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace commtrail {

/// A tree of losers: each step costs one comparison a level, none of them a branch.
class OrderedEvents::Merge {
public:
    Merge(Trace& trace, const std::vector<LocationId>& locations)
        : batch_size_(std::clamp<size_t>(events_in_batches / std::max<size_t>(locations.size(), 1), 32, 128)),
          sources_(std::bit_ceil(locations.size())),
          losers_(sources_.size()) {
        for (size_t i = 0; i < locations.size(); ++i) {
            sources_[i].location = locations[i];
            sources_[i].reader = trace.events(locations[i]);
        }
        winner_ = play(1);
    }

    /// Fills `block` from `size` on. `size` is right even if a reader throws.
    void fill(std::span<Item> block, size_t& size) {
        while (size < block.size() && time_of(winner_) != exhausted) {
            const auto index = static_cast<size_t>(winner_);
            Source& source = sources_[index];
            const uint64_t now = time_of(winner_);
            for (; source.next != source.end && source.next->time.value <= now && size < block.size(); ++source.next) {
                __builtin_prefetch(block.data() + size + 16, 1);
                block[size++] = {*source.next, source.location, false};
            }
            if (source.next != source.end) {
                __builtin_prefetch(source.next + 2);
                __builtin_prefetch(source.next + 3);
                replay(key(source.next->time.value, index));
            } else if (size < block.size()) {
                if (!refill(source)) block[size++] = {{}, source.location, true};
                replay(key(source.reader ? source.next->time.value : exhausted, index));
            }
        }
    }

private:
    using Key = unsigned __int128;
    static constexpr size_t events_in_batches = size_t{1} << 16;
    static constexpr uint64_t exhausted = UINT64_MAX;

    struct Source {
        const Event* next = nullptr;
        const Event* end = nullptr;
        LocationId location = LocationId::none;
        std::unique_ptr<EventReader> reader;
        std::vector<Event> batch;
    };

    static Key key(uint64_t time, size_t index) { return Key{time} << 64 | index; }
    static uint64_t time_of(Key key) { return static_cast<uint64_t>(key >> 64); }

    /// Every source starts at time 0 with an empty batch, so that `fill` does the first read too.
    Key play(size_t node) {
        if (node >= sources_.size()) {
            const size_t index = node - sources_.size();
            return key(sources_[index].reader ? 0 : exhausted, index);
        }
        const Key left = play(2 * node);
        const Key right = play(2 * node + 1);
        losers_[node] = std::max(left, right);
        return std::min(left, right);
    }

    void replay(Key rising) {
        for (size_t node = (static_cast<size_t>(rising) + sources_.size()) / 2; node > 0; node /= 2) {
            const Key held = losers_[node];
            const Key swap = (held ^ rising) & -Key{held < rising};
            losers_[node] = held ^ swap;
            rising ^= swap;
        }
        winner_ = rising;
    }

    bool refill(Source& source) const {
        if (!source.reader->read(source.batch, batch_size_)) {
            source.reader.reset();
            return false;
        }
        source.next = source.batch.data();
        source.end = source.next + source.batch.size();
        return true;
    }

    size_t batch_size_;
    std::vector<Source> sources_;
    std::vector<Key> losers_;
    Key winner_;
};

/// A ring of blocks between the thread that merges and the caller.
class OrderedEvents::ReadAhead {
public:
    ReadAhead(Trace& trace, std::vector<LocationId> locations)
        : thread_([this, &trace, locations = std::move(locations)] { produce(trace, locations); }) {}
    ~ReadAhead() {
        announce([&] { abandoned_ = true; });
        thread_.join();
    }

    std::span<const Item> next() {
        std::unique_lock lock(mutex_);
        returned_ = taken_;
        // A sleeping producer is woken for half a ring at a time: waking costs as much as merging a block.
        if (filled_ - returned_ <= ring_size / 2) changed_.notify_one();
        changed_.wait(lock, [&] { return taken_ < filled_ || done_; });
        if (taken_ == filled_) {
            if (failure_) std::rethrow_exception(failure_);
            return {};
        }
        const Block& block = ring_[taken_++ % ring_size];
        return {block.items.data(), block.size};
    }

private:
    static constexpr size_t ring_size = 16;
    struct Block {
        std::vector<Item> items;
        size_t size = 0;
    };

    template <typename Change>
    void announce(Change&& change) {
        const std::lock_guard lock(mutex_);
        change();
        changed_.notify_one();
    }

    bool wait_for_room() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return filled_ - returned_ < ring_size || abandoned_; });
        return !abandoned_;
    }

    void produce(Trace& trace, const std::vector<LocationId>& locations) {
        constexpr size_t block_size = 2048;
        size_t size = 0;
        const auto publish = [&] {
            ring_[filled_ % ring_size].size = size;
            announce([&] { ++filled_; });
        };
        try {
            for (Merge merge(trace, locations); wait_for_room(); size = 0) {
                std::vector<Item>& items = ring_[filled_ % ring_size].items;
                items.resize(block_size);
                merge.fill(items, size);
                if (size == 0) break;
                publish();
            }
        } catch (...) {
            failure_ = std::current_exception();
            if (size > 0) publish();
        }
        announce([&] { done_ = true; });
    }

    std::array<Block, ring_size> ring_;
    std::mutex mutex_;
    std::condition_variable changed_;
    size_t filled_ = 0;
    size_t taken_ = 0;
    size_t returned_ = 0;
    bool done_ = false;
    bool abandoned_ = false;
    std::exception_ptr failure_;
    std::thread thread_;  ///< Last, so that it starts when the rest is ready.
};

static std::vector<LocationId> all_locations(const Trace& trace) {
    std::vector<LocationId> all;
    trace.definitions().locations.for_each([&](LocationId id, const Location&) { all.push_back(id); });
    return all;
}

OrderedEvents::OrderedEvents(Trace& trace) : OrderedEvents(trace, all_locations(trace)) {}

OrderedEvents::OrderedEvents(Trace& trace, std::vector<LocationId> locations)
    : ahead_(std::make_unique<ReadAhead>(trace, std::move(locations))) {}

OrderedEvents::~OrderedEvents() = default;

std::span<const OrderedEvents::Item> OrderedEvents::next_block() { return ahead_->next(); }

}  // namespace commtrail
