// The memory that a rank shares with the others, and the interface of a transport that reads and writes it.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace commtrail::dlb {

using Word = uint64_t;
using Time = std::chrono::nanoseconds;

/// Positions [front, back) in a round's numbering.
struct Range {
    Word front = 0;
    Word back = 0;

    bool empty() const { return front >= back; }
    Word size() const { return back - front; }
};

/// The jobs that a rank has yet to hand out.
struct Queue {
    Range range;
    Word uncounted = 0;  ///< Jobs that were handed out, but not yet reported to rank 0. A thief takes it over.
};

/// What a thief reads without a lock. The queue may be torn or stale, and is only a hint.
struct Snapshot {
    Queue queue;
    Word over = 0;  ///< The latest round that the owner knows to have ended.
    Word world_rank = 0;
};

/// A rank's neighbours in the tree that spreads the end of a round: its parent and two children.
inline constexpr int tree_neighbours = 3;

/// No word is updated both by CPU atomics and by MPI. A word that one of the two sets is only polled by the other,
/// which MPI's unified memory model allows. The queue changes only while `busy` or `claimed` is held.
struct alignas(128) Slot {
    Snapshot shown;
    Word busy = 0;     ///< CPU: a rank of this node is using the queue.
    Word claimed = 0;  ///< MPI: a rank of another node is using it.

    alignas(64) Word told[tree_neighbours] = {};  ///< MPI: for each neighbour, the latest round whose end it has sent.
    Word unreported = 0;                          ///< CPU, on a node's first rank: jobs on their way to `counted`.
    Word counted = 0;  ///< On rank 0: jobs handed out in all rounds, modulo 2^64. CPU on one node, MPI on several.
};

/// A rank's number, and the ranks that share its node. Ranks are numbered node by node.
struct Layout {
    int rank = 0;
    int ranks = 1;
    int node_first = 0;
    int node_size = 1;

    bool one_node() const { return node_size == ranks; }
    bool on_node(int other) const { return other >= node_first && other < node_first + node_size; }
};

struct Answer {
    int victim = 0;
    Snapshot snapshot;
};

/// In the deterministic mode, only the rank that has the token may take jobs.
struct Token {
    Word jobs_left = 0;
    Word informed = 0;  ///< Ranks that have seen it with no job left.
    Word leaving = 0;   ///< How many ranks in a row have passed it on and want no more jobs.
};

template <typename T>
concept Transport = requires(T transport, Word word, int rank, size_t offset, Token token) {
    // The slots of this node. `load` and `store` acquire and release; the other two are full fences.
    { transport.layout() } -> std::convertible_to<Layout>;
    { transport.slot(rank) } -> std::same_as<Slot&>;
    { transport.load(word) } -> std::same_as<Word>;
    transport.store(word, word);
    { transport.exchange(word, word) } -> std::same_as<Word>;
    { transport.fetch_add(word, word) } -> std::same_as<Word>;

    // Any slot, by byte offset. Each is complete at its target on return. Its words may arrive in any order.
    transport.get(rank, offset, &word, sizeof word);
    transport.put(rank, offset, &word, sizeof word);
    { transport.remote_exchange(rank, offset, word) } -> std::same_as<Word>;
    { transport.remote_fetch_add(rank, offset, word) } -> std::same_as<Word>;

    // These do not wait for their target, which may be in a long job or have left the round.
    transport.ask(rank);
    { transport.answer() } -> std::same_as<std::optional<Answer>>;
    transport.tell(rank, rank, word);

    transport.pass_token(token);
    { transport.await_token() } -> std::same_as<Token>;

    { transport.now() } -> std::same_as<Time>;
    transport.serve();  // Between jobs: enters MPI, so that operations from other nodes complete.
    transport.relax();  // The body of a waiting loop.
};

}  // namespace commtrail::dlb
