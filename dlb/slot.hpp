// The words that a rank shares with the others, and what the protocol asks of a transport that reaches them.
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

struct Holding {
    Range range;
    Word tally = 0;  ///< Jobs that were handed out and are not counted yet. Thieves carry it off with their loot.
};

/// What a thief reads without asking. The holding may be torn or stale, and is only a hint.
struct Glimpse {
    Holding holding;
    Word over = 0;  ///< The latest round that the owner knows to have ended.
    Word world_rank = 0;
};

/// A rank's neighbours in the tree along which the end of a round is told: its parent and two children.
inline constexpr int tree_neighbours = 3;

/// No word is updated both by CPU atomics and by MPI. A flag that one side sets, the other only polls for zero or for
/// one value, which MPI's unified memory model allows. The holding changes under `busy` or `claimed` alone.
struct alignas(128) Slot {
    Glimpse shown;
    Word busy = 0;     ///< CPU: a rank of this node is using the holding.
    Word claimed = 0;  ///< MPI: a rank of another node is using it.

    alignas(64) Word told[tree_neighbours] = {};  ///< MPI: the latest round that each neighbour has called ended.
    Word unreported = 0;                          ///< CPU, on a node's first rank: tallies on their way to `counted`.
    Word counted = 0;  ///< On rank 0: jobs handed out in all rounds, modulo 2^64. CPU on one node, MPI on several.
};

/// Where a rank stands. Ranks are numbered node by node.
struct Place {
    int rank = 0;
    int ranks = 1;
    int node_first = 0;
    int node_size = 1;

    bool one_node() const { return node_size == ranks; }
    bool on_node(int other) const { return other >= node_first && other < node_first + node_size; }
};

struct Answer {
    int victim = 0;
    Glimpse glimpse;
};

/// Gives the turn in the deterministic mode.
struct Token {
    Word jobs_left = 0;
    Word informed = 0;  ///< Ranks that have seen it with no job left.
    Word leaving = 0;   ///< Its latest holders in a row that want no more jobs.
};

template <typename T>
concept Transport = requires(T transport, Word word, int rank, size_t offset, Token token) {
    // The slots of this node. `load` and `store` acquire and release; the other two are full fences.
    { transport.place() } -> std::convertible_to<Place>;
    { transport.slot(rank) } -> std::same_as<Slot&>;
    { transport.load(word) } -> std::same_as<Word>;
    transport.store(word, word);
    { transport.exchange(word, word) } -> std::same_as<Word>;
    { transport.fetch_add(word, word) } -> std::same_as<Word>;

    // Any slot, by byte offset. Each is complete at its target on return. Words move in any order.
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
    transport.serve();  // Between jobs: lets other nodes' operations in.
    transport.relax();  // The body of a waiting loop.
};

}  // namespace commtrail::dlb
