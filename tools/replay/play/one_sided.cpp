// Messages through mailboxes, moved by a sending and a receiving thread.
#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "tools/replay/play/mailbox.hpp"
#include "tools/replay/play/transport.hpp"

namespace commtrail::replay {
namespace {

class OneSided : public Transport {
public:
    OneSided(ReplayTeam& team, const Definitions& definitions, const Needs& needs)
        : team_(team), definitions_(definitions), windows_(team, needs) {
        sender_ = spawn(&OneSided::send_all);
        receiver_ = spawn(&OneSided::receive_all);
    }

    void start(Request& message) override {
        const Step& step = message.step;
        const size_t mailbox = mailbox_of(step);
        const std::lock_guard lock(mutex_);
        message.delivered = false;
        if (step.action == Action::send) {
            const bool synchronous = step.mode == SendMode::synchronous;
            if (synchronous) awaiting_receipt_[message.index] = &message;
            return post({mailbox,
                         {message.index, message.bytes.value, 0, 0, synchronous},
                         message.data(),
                         synchronous ? nullptr : &message});
        }
        const auto arrival = arrivals_.try_emplace({mailbox, step.partner}).first;
        arrival->second.receive = &message;
        ++awaited_;
        std::vector<std::byte> early = std::move(arrival->second.early);
        std::copy(early.begin(), early.end(), message.data());
        if (arrival->second.came_early) early_bytes_ -= early.size() + bytes_to_hold_one;
        if (arrival->second.is_whole) deliver(arrival);
    }

    void perform(Request& message) override {
        start(message);
        await(std::array{&message});
    }

    void exchange(Request& send, Request& receive) override {
        start(receive);
        start(send);
        await(std::array{&send, &receive});
    }

    void probe(const Step& step) override {
        const Key key{mailbox_of(step), step.partner};
        std::unique_lock lock(mutex_);
        ++awaited_;
        changed_.wait(lock, [&] { return arrivals_.contains(key); });
        --awaited_;
    }

    void await(std::span<Request* const> requests) override {
        std::unique_lock lock(mutex_);
        for (const Request* request : requests) {
            if (request->step.is_message()) changed_.wait(lock, [&] { return request->delivered; });
        }
    }

    bool has_delivered(const Request& request) override {
        const std::lock_guard lock(mutex_);
        return !request.step.is_message() || request.delivered;
    }

    void close() override {
        // Every rank has all its messages and receipts once it is here.
        team_.barrier();
        {
            const std::lock_guard lock(mutex_);
            closing_ = true;
        }
        has_mail_.notify_one();
        sender_.join();
        receiver_.join();
        windows_.free();
    }

private:
    /// Beyond this much in messages that no receive awaits, the receiver slows the senders down. It cannot stop them:
    /// the program may need all of it to be buffered.
    static constexpr uint64_t most_early_bytes = 16 << 20;
    static constexpr uint64_t bytes_to_hold_one = 128;

    struct Outgoing {
        size_t mailbox;
        Fragment next;
        const std::byte* data = nullptr;
        Request* completes = nullptr;
    };
    struct Arrival {
        Request* receive = nullptr;
        std::vector<std::byte> early;
        bool came_early = false;
        bool is_whole = false;
        bool synchronous = false;
    };
    using Key = std::pair<size_t, uint64_t>;  ///< The mailbox and the serial number.
    using Arrivals = std::map<Key, Arrival>;

    std::thread spawn(void (OneSided::*work)()) {
        return std::thread([this, work] { or_abort(team_.rank(), [&] { (this->*work)(); }); });
    }

    size_t mailbox_of(const Step& step) const {
        return windows_.find(step.comm, definitions_.world_rank(step.comm, team_.rank(), step.peer));
    }

    void post(const Outgoing& outgoing) {
        posted_.push_back(outgoing);
        has_mail_.notify_one();
    }

    void send_all() {
        std::map<size_t, std::deque<Outgoing>> queues;
        std::vector<Request*> sent;
        for (;;) {
            {
                std::unique_lock lock(mutex_);
                for (Request* request : sent) request->delivered = true;
                if (!sent.empty()) changed_.notify_all();
                sent.clear();
                if (queues.empty()) has_mail_.wait(lock, [&] { return closing_ || !posted_.empty(); });
                if (closing_) return;
                for (const Outgoing& outgoing : posted_) queues[outgoing.mailbox].push_back(outgoing);
                posted_.clear();
            }
            bool moved = false;
            for (auto& [index, queue] : queues) {
                Mailbox& mailbox = windows_.mailboxes[index];
                for (; !queue.empty() && mailbox.has_free_slot(); moved = true) {
                    Outgoing& first = queue.front();
                    mailbox.put(first.next, first.data);
                    if (first.next.offset < first.next.total) continue;
                    if (first.completes != nullptr) sent.push_back(first.completes);
                    queue.pop_front();
                }
                mailbox.publish();
            }
            std::erase_if(queues, [](const auto& entry) { return entry.second.empty(); });
            if (!moved) std::this_thread::yield();
        }
    }

    void receive_all() {
        while (!closing_) {
            // Some MPIs complete a one-sided operation only while its target is inside MPI.
            make_progress();
            windows_.synchronise();
            bool moved = false;
            for (size_t index = 0; index < windows_.mailboxes.size(); ++index) {
                Mailbox& mailbox = windows_.mailboxes[index];
                for (; const Fragment* fragment = mailbox.peek(); mailbox.take(), moved = true)
                    accept(index, *fragment);
                mailbox.acknowledge();
            }
            if (early_bytes_ > most_early_bytes && awaited_ == 0) {
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            } else if (!moved) {
                std::this_thread::yield();
            }
        }
    }

    void accept(size_t mailbox, const Fragment& fragment) {
        const std::lock_guard lock(mutex_);
        if (fragment.is_receipt) {
            awaiting_receipt_.extract(fragment.serial).mapped()->delivered = true;
            return changed_.notify_all();
        }
        const auto found = arrivals_.try_emplace({mailbox, fragment.serial}).first;
        Arrival& arrival = found->second;
        const auto* data = reinterpret_cast<const std::byte*>(&fragment + 1);
        arrival.synchronous = fragment.synchronous;
        arrival.is_whole = fragment.offset + fragment.length == fragment.total;
        if (arrival.receive != nullptr) {
            std::copy_n(data, fragment.length, arrival.receive->data() + fragment.offset);
            if (arrival.is_whole) deliver(found);
            return;
        }
        arrival.early.reserve(fragment.total);
        arrival.early.insert(arrival.early.end(), data, data + fragment.length);
        early_bytes_ += fragment.length + (std::exchange(arrival.came_early, true) ? 0 : bytes_to_hold_one);
        changed_.notify_all();
    }

    void deliver(Arrivals::iterator arrival) {
        const auto [mailbox, serial] = arrival->first;
        if (arrival->second.synchronous) post({mailbox, {.serial = serial, .is_receipt = true}});
        arrival->second.receive->delivered = true;
        arrivals_.erase(arrival);
        --awaited_;
        changed_.notify_all();
    }

    ReplayTeam& team_;
    const Definitions& definitions_;
    MailboxWindows windows_;

    std::mutex mutex_;  ///< For what follows, and for `Request::delivered`. Never held in an MPI call.
    std::condition_variable has_mail_;
    std::condition_variable changed_;
    std::vector<Outgoing> posted_;
    std::map<uint64_t, Request*> awaiting_receipt_;
    Arrivals arrivals_;
    std::atomic<uint64_t> early_bytes_ = 0;
    std::atomic<uint64_t> awaited_ = 0;
    std::atomic<bool> closing_ = false;

    std::thread sender_;
    std::thread receiver_;
};

}  // namespace

std::unique_ptr<Transport> mailbox_transport(ReplayTeam& team, const Definitions& definitions, const Needs& needs) {
    return std::make_unique<OneSided>(team, definitions, needs);
}

}  // namespace commtrail::replay
