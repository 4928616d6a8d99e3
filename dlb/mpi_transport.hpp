// The transport of a real job: CPU atomics within a node, and MPI's one-sided operations between nodes.
#pragma once

#include <array>
#include <atomic>
#include <ctime>

#include "dlb/windows.hpp"

namespace commtrail::dlb {

class MpiTransport {
public:
    MpiTransport(PrivateComm& comm, int ranks_per_node);
    MpiTransport(const MpiTransport&) = delete;
    MpiTransport& operator=(const MpiTransport&) = delete;
    /// Completes what was started and not waited for.
    void settle();
    /// Collective.
    void close();

    const Layout& layout() const { return windows_.layout; }
    Slot& slot(int rank) const { return windows_.node_slots[rank - layout().node_first]; }
    static Word load(Word& word) { return Atomic(word).load(); }
    static void store(Word& word, Word value) { Atomic(word).store(value, std::memory_order_release); }
    static Word exchange(Word& word, Word value) { return Atomic(word).exchange(value); }
    static Word fetch_add(Word& word, Word value) { return Atomic(word).fetch_add(value); }

    void get(int rank, size_t offset, void* into, size_t bytes);
    void put(int rank, size_t offset, const void* from, size_t bytes);
    Word remote_exchange(int rank, size_t offset, Word value) { return fetch_and(MPI_REPLACE, rank, offset, value); }
    Word remote_fetch_add(int rank, size_t offset, Word value) { return fetch_and(MPI_SUM, rank, offset, value); }

    /// Starts to read a victim's slot. Does nothing if such a read is already pending, or too many others are.
    void ask(int victim);
    std::optional<Answer> answer();
    void tell(int neighbour, int as, Word round);

    void pass_token(Token token);
    Token await_token();

    static Time now() { return std::chrono::steady_clock::now().time_since_epoch(); }
    void relax();

    /// Entering MPI, or even reading a fine clock, would cost more than the rest of give_more. So it enters MPI once
    /// in so many calls, and also whenever the coarse clock ticks, in case the jobs have become longer.
    void serve() {
        if (!layout().one_node() && (--calls_to_skip_ < 0 || coarse_clock() != served_at_coarse_)) serve_now();
    }

private:
    using Atomic = std::atomic_ref<Word>;
    static_assert(Atomic::is_always_lock_free, "a lock would be private to one process");
    static constexpr int most_questions = 4;

    struct EndMessage {
        MPI_Request request = MPI_REQUEST_NULL;
        int neighbour = 0;
        Word round = 0;
    };

    static int64_t coarse_clock() {
        timespec time{};
        clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
        return time.tv_sec * std::nano::den + time.tv_nsec;
    }

    Time serving_interval(Time now) const;
    void serve_now();
    /// The jobs of a new round, or stolen ones, may be far longer than the last.
    void forget_pace() {
        calls_to_skip_ = 0;
        calls_per_serving_ = 1;
        undisturbed_since_ = now();
    }
    void synchronise_memory() const;
    void complete(MPI_Request& request, int rank);
    Word fetch_and(MPI_Op operation, int rank, size_t offset, Word value);

    PrivateComm& comm_;
    Windows windows_;

    int64_t calls_to_skip_ = 0;
    int64_t calls_per_serving_ = 1;
    int64_t served_at_coarse_ = 0;
    Time served_at_{};
    Time undisturbed_since_{};
    Time quickest_progress_ = std::chrono::seconds(1);

    std::array<MPI_Request, most_questions> questions_;
    std::array<Answer, most_questions> answers_;
    std::array<EndMessage, tree_neighbours> end_messages_;
    size_t end_messages_sent_ = 0;
    MPI_Request token_request_ = MPI_REQUEST_NULL;
    Token token_;
};

}  // namespace commtrail::dlb
