#include "tests/simulator/cluster.hpp"

#include <stdexcept>

namespace commtrail::simulator {
namespace {

constexpr size_t stack_bytes = size_t{64} * 1024;
// makecontext cannot pass a pointer.
Cluster* running_cluster = nullptr;

}  // namespace

Cluster::Cluster(const Machine& machine)
    : machine(machine),
      slots(machine.ranks),
      mailboxes(machine.ranks),
      contexts_(machine.ranks),
      node_free_at_(machine.ranks / machine.ranks_per_node + 1),
      random_(machine.chaos.value_or(0)) {
    for (int rank = 0; rank < machine.ranks; ++rank) slots[rank].shown.world_rank = rank;
}

void Cluster::enter() {
    running_cluster->program_(running_cluster->running_);
    ++running_cluster->finished_;
}

void Cluster::run(std::function<void(int)> program, Time deadline) {
    program_ = std::move(program);
    running_cluster = this;
    const auto stacks = std::make_unique_for_overwrite<char[]>(machine.ranks * stack_bytes);
    for (int rank = 0; rank < machine.ranks; ++rank) {
        ucontext_t& context = contexts_[rank];
        getcontext(&context);
        context.uc_stack = {&stacks[rank * stack_bytes], 0, stack_bytes};
        context.uc_link = &scheduler_;
        makecontext(&context, enter, 0);
        wake(rank);
    }
    while (!ready_.empty()) {
        std::tie(clock_, running_) = ready_.top();
        ready_.pop();
        if (clock_ > deadline) throw std::runtime_error("the simulated ranks did not finish in time");
        while (!actions_.empty() && actions_.begin()->first <= clock_) actions_.extract(actions_.begin()).mapped()();
        horizon_ = ready_.empty() ? deadline : ready_.top().first;
        if (!actions_.empty()) horizon_ = std::min(horizon_, actions_.begin()->first);
        horizon_ += machine.slack;
        swapcontext(&scheduler_, &contexts_[running_]);
    }
    if (finished_ != machine.ranks) throw std::runtime_error("the simulated ranks are deadlocked");
}

void Cluster::suspend() { swapcontext(&contexts_[running_], &scheduler_); }

void Cluster::sleep_until(Time time) {
    ready_.emplace(time, running_);
    suspend();
}

void Cluster::barrier() {
    yield();
    at_barrier_.push_back(running_);
    if (std::ssize(at_barrier_) == machine.ranks) {
        for (const int rank : at_barrier_) ready_.emplace(clock_ + distorted(machine.latency), rank);
        at_barrier_.clear();
    }
    suspend();
}

Time Cluster::arrival_at(int rank) {
    if (machine.chaos) return clock_ + distorted(machine.latency);
    yield();  // So that the node's queue fills in the order of time.
    Time& free_at = node_free_at_[rank / machine.ranks_per_node];
    return free_at = std::max(free_at, clock_ + machine.latency) + machine.service;
}

void Cluster::at(Time time, std::function<void()> action) {
    actions_.emplace(time, std::move(action));
    horizon_ = std::min(horizon_, time + machine.slack);
}

Time Cluster::random_share_of(Time time) {
    const int64_t most = time.count() * (random_() % 16 == 0 ? 64 : 2);
    return Time(1 + random_() % (most + 1));
}

}  // namespace commtrail::simulator
