// The balancer's transport on a simulated cluster. Every access to a word is a step at which other ranks can run.
#pragma once

#include <algorithm>
#include <list>

#include "tests/simulator/cluster.hpp"

namespace commtrail::simulator {

class Transport {
public:
    Transport(Cluster& cluster, int rank) : cluster_(cluster), machine_(cluster.machine) {
        const int first = rank - rank % machine_.ranks_per_node;
        layout_ = {rank, machine_.ranks, first, std::min(machine_.ranks_per_node, machine_.ranks - first)};
    }

    const dlb::Layout& layout() const { return layout_; }
    dlb::Slot& slot(int rank) {
        if (!layout_.on_node(rank)) throw std::logic_error("a rank reached into another node's memory");
        return cluster_.slots[rank];
    }
    Word load(Word& word) { return access(word); }
    void store(Word& word, Word value) { access(word) = value; }
    Word exchange(Word& word, Word value) { return std::exchange(access(word), value); }
    Word fetch_add(Word& word, Word value) { return (access(word) += value) - value; }

    void get(int rank, size_t offset, void* into, size_t bytes) {
        remotely(rank, [&] { copy(static_cast<Word*>(into), word_at(rank, offset), bytes); });
    }
    void put(int rank, size_t offset, const void* from, size_t bytes) {
        remotely(rank, [&] { copy(word_at(rank, offset), static_cast<const Word*>(from), bytes); });
    }
    Word remote_exchange(int rank, size_t offset, Word value) {
        remotely(rank, [&] { std::swap(*word_at(rank, offset), value); });
        return value;
    }
    Word remote_fetch_add(int rank, size_t offset, Word value) {
        remotely(rank, [&] { value = (*word_at(rank, offset) += value) - value; });
        return value;
    }

    void ask(int victim) {
        Question& question = questions_.emplace_back();
        send(victim, [this, &question, victim](Time arrival) {
            question = {{victim, cluster_.slots[victim].shown}, arrival + cluster_.distorted(machine_.latency)};
        });
    }
    std::optional<dlb::Answer> answer() {
        const auto answered = std::find_if(questions_.begin(), questions_.end(),
                                           [&](const Question& question) { return question.back_at <= now(); });
        if (answered == questions_.end()) return std::nullopt;
        const dlb::Answer answer = answered->answer;
        questions_.erase(answered);
        return answer;
    }
    void tell(int neighbour, int as, Word round) {
        send(neighbour, [=, this](Time) { cluster_.slots[neighbour].told[as] = round; });
    }
    void settle() {
        cluster_.sleep_until(std::max(now(), last_arrival_));
        questions_.clear();
    }

    void pass_token(dlb::Token token) {
        const int next = (layout_.rank + 1) % layout_.ranks;
        cluster_.spend(machine_.latency);
        if (cluster_.mailboxes[next].token) throw std::logic_error("a token was left over");
        cluster_.mailboxes[next].token = token;
        if (std::exchange(cluster_.mailboxes[next].awaited, false)) cluster_.wake(next);
    }
    dlb::Token await_token() {
        Cluster::Mailbox& mailbox = cluster_.mailboxes[layout_.rank];
        mailbox.awaited = !mailbox.token;
        if (mailbox.awaited) cluster_.suspend();
        return *std::exchange(mailbox.token, std::nullopt);
    }

    Time now() const { return cluster_.now(); }
    void serve() {}
    void relax() { cluster_.spend(4 * machine_.memory_access); }

    int64_t remote_operations() const { return remote_operations_; }

private:
    struct Question {
        dlb::Answer answer;
        Time back_at = Time::max();
    };

    Word& access(Word& word) {
        cluster_.spend(machine_.memory_access);
        return word;
    }

    Word* word_at(int rank, size_t offset) {
        return reinterpret_cast<Word*>(&cluster_.slots[rank]) + offset / sizeof(Word);
    }

    void copy(Word* into, const Word* from, size_t bytes) {
        const size_t words = bytes / sizeof(Word);
        const bool backwards = cluster_.coin();
        for (size_t step = 0; step < words; ++step) {
            if (machine_.chaos) cluster_.spend(machine_.memory_access);
            const size_t at = backwards ? words - 1 - step : step;
            into[at] = from[at];
        }
    }

    template <typename Operation>
    void remotely(int rank, Operation operation) {
        ++remote_operations_;
        cluster_.sleep_until(cluster_.arrival_at(rank));
        operation();
        cluster_.spend(machine_.latency);
    }

    template <typename Operation>
    void send(int rank, Operation operation) {
        ++remote_operations_;
        const Time arrival = cluster_.arrival_at(rank);
        last_arrival_ = std::max(last_arrival_, arrival);
        cluster_.at(arrival, [=] { operation(arrival); });
    }

    Cluster& cluster_;
    const Machine& machine_;
    dlb::Layout layout_;
    std::list<Question> questions_;
    Time last_arrival_{};
    int64_t remote_operations_ = 0;
};

}  // namespace commtrail::simulator
