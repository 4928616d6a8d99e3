#include "tools/replay/plan/calls.hpp"

#include <algorithm>
#include <utility>

#include "output/base/error.hpp"
#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

class Calls::Thread {
public:
    Thread(Trace& trace, const FunctionKinds& kinds, LocationId location)
        : timeline_(trace.definitions().timeline), kinds_(kinds), reader_(trace.events(location)) {}

    /// Fills `call`. False at the end.
    bool advance() {
        call.events.clear();
        while (const Event* event = next_event()) {
            if (const auto* enter = std::get_if<event::Enter>(&event->body)) {
                if (kinds_[enter->region] == FunctionKind::user) continue;
                const bool cuts_a_call = !open_.empty();
                if (cuts_a_call) close(open_.innermost(), event->time, false);
                since_ = open_.enter(event->time, *enter).begin;
                if (cuts_a_call) return true;
            } else if (const auto* leave = std::get_if<event::Leave>(&event->body)) {
                if (open_.empty() || kinds_[leave->region] == FunctionKind::user) continue;
                close(open_.leave(event->time, leave->unfinished), event->time, leave->unfinished);
                return true;
            } else {
                call.events.push_back(event->body);
                if (!open_.empty()) continue;
                since_ = event->time;
                close({}, event->time, false);
                return true;
            }
        }
        if (open_.empty()) return false;
        close(open_.innermost(), since_, true);
        open_ = CallStack(kinds_);
        return true;
    }

    Call call;
    bool has_number = false;

private:
    const Event* next_event() {
        if (next_ == batch_.size()) {
            next_ = 0;
            if (reader_ == nullptr || !reader_->read(batch_, 256)) {
                reader_.reset();
                batch_.clear();
                return nullptr;
            }
        }
        return &batch_[next_++];
    }

    void close(const CallFrame& frame, Ticks time, bool unfinished) {
        static_cast<CallFrame&>(call) = frame;
        call.begin = nanoseconds(timeline_, since_);
        call.end = std::max(call.begin, nanoseconds(timeline_, time));
        call.unfinished = unfinished;
        since_ = time;
    }

    const Timeline& timeline_;
    const FunctionKinds& kinds_;
    std::unique_ptr<EventReader> reader_;
    std::vector<Event> batch_;
    size_t next_ = 0;
    CallStack<> open_{kinds_};  ///< MPI calls only.
    Ticks since_{};
};

namespace {
constexpr auto begins_later = [](const auto* a, const auto* b) { return a->call.begin > b->call.begin; };
}  // namespace

Calls::Calls(Trace& trace, WorldRank rank) : rank_(rank), kinds_(trace.definitions()) {
    const auto& locations = trace.definitions().locations;
    auto own = std::partition_point(locations.begin(), locations.end(), [&](auto& each) { return each.rank < rank; });
    for (; own != locations.end() && own->rank == rank; ++own) {
        const auto location = static_cast<LocationId>(own - locations.begin());
        threads_.push_back(std::make_unique<Thread>(trace, kinds_, location));
        if (threads_.back()->advance()) waiting_.push_back(threads_.back().get());
    }
    if (!threads_.empty()) threads_.front()->has_number = true;
    std::make_heap(waiting_.begin(), waiting_.end(), begins_later);
}

Calls::~Calls() = default;

const Call* Calls::next() {
    if (current_ != nullptr && current_->advance()) {
        if (threads_.size() == 1) return &current_->call;
        waiting_.push_back(current_);
        std::push_heap(waiting_.begin(), waiting_.end(), begins_later);
    } else if (current_ != nullptr && current_->call.thread != 0) {
        ended_.emplace(current_->call.end, current_->call.thread);
    }
    current_ = nullptr;
    if (waiting_.empty()) return nullptr;
    std::pop_heap(waiting_.begin(), waiting_.end(), begins_later);
    current_ = waiting_.back();
    waiting_.pop_back();
    Call& call = current_->call;
    if (threads_.size() > 1) {
        call.begin = latest_begin_ = std::max(call.begin, latest_begin_ + Ticks{1});
        call.end = std::max(call.end, call.begin);
    }
    if (!std::exchange(current_->has_number, true)) call.thread = number_for_thread(call.begin);
    return &call;
}

// Each thread of a replay watches all the others, so threads are reused if the program started very many.
uint16_t Calls::number_for_thread(Ticks first_call) {
    constexpr uint32_t kept_apart = 16;
    if (numbers_given_ >= kept_apart && !ended_.empty() && ended_.begin()->first < first_call) {
        return ended_.extract(ended_.begin()).mapped();
    }
    if (numbers_given_ == UINT16_MAX) throw Error("rank {} has more than 65536 threads at once", raw(rank_));
    return static_cast<uint16_t>(++numbers_given_);
}

}  // namespace commtrail::replay
