// One rank's part in work stealing, over any transport.
#pragma once

#include <array>
#include <random>

#include "dlb/numbering.hpp"
#include "dlb/queue_access.hpp"
#include "dlb/statistics.hpp"
#include "dlb/termination.hpp"

namespace commtrail::dlb {

template <Transport T>
class Protocol {
public:
    /// `takes_turns` selects the deterministic mode, in which each rank must be a node of its own.
    Protocol(T& transport, Word seed, bool takes_turns)
        : transport_(transport),
          layout_(transport.layout()),
          queues_(transport),
          termination_(transport),
          seed_(hash_of(std::array{seed, static_cast<Word>(layout_.rank)})),
          takes_turns_(takes_turns) {}

    /// Every rank must have called `leave`, and its operations must be complete, before any calls this.
    void start(Numbering numbering, Range own, Word all_jobs) {
        numbering_ = std::move(numbering);
        random_.seed(seed_);
        statistics_.start(transport_.now(), own.size());
        queues_.change_own([&](Queue& queue) { queue = {own, 0}; });
        termination_.start(all_jobs);
        // The token's first lap only shows that every rank has stored its range in its slot.
        first_lap_ = layout_.rank != 0;
        resume(all_jobs);
    }

    /// The next slice of jobs, which is empty once none is left anywhere.
    [[gnu::flatten]] Range give_more(Word at_most) {
        statistics_.enter(nullptr);
        if (!takes_turns_) [[likely]] {
            transport_.serve();
            if (const Range slice = take(at_most); !slice.empty()) [[likely]]
                return slice;
        }
        return wait_for_slice(at_most);
    }

    /// This rank asks for no more jobs, even if it has not seen the end of the round. It reports the jobs that it was
    /// given. In the deterministic mode it passes the token on until the round ends, or until all ranks have left.
    void leave() {
        statistics_.enter(nullptr);
        leaving_ = true;
        if (takes_turns_) {
            take_turns(0);
        } else if (!termination_.over()) {
            collect_uncounted();
            termination_.report(std::exchange(uncounted_, 0));
        }
    }

    /// Lets the round go on after all ranks have left it. All ranks call it, with the same number.
    void resume(Word jobs_left) {
        leaving_ = false;
        token_retired_ = jobs_left == 0;
        if (owes_turns() && layout_.rank == 0) transport_.pass_token({.jobs_left = jobs_left});
    }

    /// Whether other ranks would wait for ever if this one stopped asking.
    bool owes_turns() const { return takes_turns_ && !token_retired_; }
    const Numbering& numbering() const { return numbering_; }
    const Statistics& statistics() const { return statistics_; }

private:
    enum class Outcome { empty, contended, won };

    /// A victim that has not answered after this time is probably in a job, so another victim is asked as well.
    static constexpr Time patience = std::chrono::microseconds(50);
    /// The pause between remote victims grows with the wait, so that idle ranks do not swamp the busy ones.
    static constexpr int pause_divisor = 8;
    static constexpr Time longest_pause = std::chrono::microseconds(500);
    /// In the deterministic mode a rank skips its turn in one of so many laps, at random, so that seeds differ.
    static constexpr unsigned laps_per_delay = 8;

    Range take(Word at_most, Queue stolen = {}) {
        Range slice;
        Word left = 0;
        queues_.change_own([&](Queue& queue) {
            if (!stolen.range.empty()) queue = {stolen.range, queue.uncounted + stolen.uncounted};
            if (queue.range.empty()) return;
            slice = numbering_.cut(queue.range, at_most);
            queue.uncounted += slice.size();
            left = queue.range.size();
        });
        if (!slice.empty()) statistics_.handed_out(slice.size(), left);
        return slice;
    }

    /// Takes the first stolen slice before other thieves can see the rest, so that no job is stolen again for ever.
    Range take_stolen(Word at_most) {
        return take(at_most, {std::exchange(stolen_, {}), std::exchange(uncounted_, 0)});
    }

    void collect_uncounted() {
        queues_.change_own([&](Queue& queue) { uncounted_ += std::exchange(queue.uncounted, 0); });
    }

    [[gnu::noinline]] Range wait_for_slice(Word at_most) {
        if (statistics_.finished()) return {};
        const Time since = transport_.now();
        const Range slice = takes_turns_ ? take_turns(at_most) : search(at_most, since);
        const Time now = transport_.now();
        statistics_.waited(now - since);
        if (slice.empty()) statistics_.finish(now, now - since);
        return slice;
    }

    Range search(Word at_most, Time since) {
        if (termination_.over()) return {};
        statistics_.enter(Statistics::stealing);
        collect_uncounted();
        Time next_question = since;
        bool looked_everywhere = layout_.one_node();
        while (!termination_.over()) {
            Outcome outcome = steal_on_node();
            if (outcome == Outcome::empty && !layout_.one_node()) {
                const Time now = transport_.now();
                const Time pause = std::min((now - since) / pause_divisor, longest_pause);
                if (const std::optional<Answer> answer = transport_.answer()) {
                    outcome = steal_from(answer->victim, answer->snapshot);
                    looked_everywhere = true;
                    next_question = now + pause;
                } else if (now >= next_question && !termination_.over()) {
                    transport_.ask(remote_victim());
                    next_question = now + pause + patience;
                }
                termination_.listen();
            }
            if (outcome == Outcome::won) return take_stolen(at_most);
            if (outcome == Outcome::empty && looked_everywhere) {
                statistics_.enter(Statistics::terminating);
                termination_.report(std::exchange(uncounted_, 0));
            }
            if (!termination_.over()) transport_.relax();
        }
        return {};
    }

    /// Tries the other ranks of this node, from a random one on.
    Outcome steal_on_node() {
        const int others = layout_.node_size - 1;
        const int first = others > 1 ? below(others) : 0;
        Outcome best = Outcome::empty;
        for (int step = 0; step < others && best != Outcome::won && !termination_.over(); ++step) {
            int victim = layout_.node_first + (first + step) % others;
            if (victim >= layout_.rank) ++victim;
            Snapshot& shown = transport_.slot(victim).shown;
            const Snapshot snapshot{queues_.read(shown.queue), transport_.load(shown.over), shown.world_rank};
            best = std::max(best, steal_from(victim, snapshot));
        }
        return best;
    }

    int remote_victim() {
        const int victim = below(layout_.ranks - layout_.node_size);
        return victim < layout_.node_first ? victim : victim + layout_.node_size;
    }

    /// Takes the back half of the victim's jobs, or its only one. It takes over `uncounted` even if there is no job:
    /// the victim's last job may be long, and the round cannot end until that count is reported.
    Outcome steal_from(int victim, const Snapshot& snapshot) {
        termination_.learn_from(snapshot);
        const bool has_jobs = !snapshot.queue.range.empty();
        if (has_jobs) statistics_.enter(Statistics::stealing);
        const auto split = [&](Queue& queue) {
            stolen_ = {queue.range.front + queue.range.size() / 2, queue.range.back};
            queue.range.back = stolen_.front;
            uncounted_ += std::exchange(queue.uncounted, 0);
        };
        const bool worth_it = (has_jobs || snapshot.queue.uncounted != 0) && !termination_.over();
        if (worth_it && !queues_.try_change(victim, split)) {
            statistics_.found_contended();
            return Outcome::contended;
        }
        if (stolen_.empty()) {
            statistics_.found_empty();
            return Outcome::empty;
        }
        statistics_.stole(stolen_.size(), snapshot.world_rank, !layout_.on_node(victim));
        return Outcome::won;
    }

    /// Only the rank that has the token touches a queue, and no choice depends on the clock.
    Range take_turns(Word at_most) {
        Range slice;
        while (slice.empty() && !token_retired_) {
            Token token = transport_.await_token();
            token.leaving = leaving_ ? token.leaving + 1 : 0;
            if (token.leaving == static_cast<Word>(layout_.ranks)) token.jobs_left = 0;
            const bool sits_out = leaving_ || std::exchange(first_lap_, false) || below(laps_per_delay) == 0;
            if (token.jobs_left != 0 && !sits_out) slice = take_or_steal_once(at_most);
            token.jobs_left -= slice.size();
            token_retired_ = token.jobs_left == 0;
            if (!token_retired_ || ++token.informed < static_cast<Word>(layout_.ranks)) transport_.pass_token(token);
        }
        return slice;
    }

    Range take_or_steal_once(Word at_most) {
        if (const Range slice = take(at_most); !slice.empty() || layout_.one_node()) return slice;
        statistics_.enter(Statistics::stealing);
        const int victim = remote_victim();
        Snapshot snapshot;
        transport_.get(victim, offsetof(Slot, shown), &snapshot, sizeof snapshot);
        if (steal_from(victim, snapshot) == Outcome::won) return take_stolen(at_most);
        statistics_.enter(Statistics::terminating);
        return {};
    }

    /// The standard fixes this engine's output, but not that of its distributions.
    int below(unsigned limit) { return static_cast<int>(random_() % limit); }

    T& transport_;
    Layout layout_;
    QueueAccess<T> queues_;
    Termination<T> termination_;
    Numbering numbering_;
    Statistics statistics_;
    Word seed_;
    std::minstd_rand random_;
    Range stolen_;        ///< Not yet in this rank's slot.
    Word uncounted_ = 0;  ///< Taken from slots, and not yet reported.
    bool takes_turns_;
    bool first_lap_ = false;
    bool leaving_ = false;
    bool token_retired_ = true;
};

}  // namespace commtrail::dlb
