// One rank's part in work stealing, over any transport.
#pragma once

#include <array>
#include <random>

#include "dlb/holdings.hpp"
#include "dlb/numbering.hpp"
#include "dlb/recorder.hpp"
#include "dlb/termination.hpp"

namespace commtrail::dlb {

template <Transport T>
class Protocol {
public:
    /// To take turns, each rank must be a node of its own.
    Protocol(T& transport, Word seed, bool takes_turns)
        : transport_(transport),
          place_(transport.place()),
          holdings_(transport),
          termination_(transport),
          seed_(hash_of(std::array{seed, static_cast<Word>(place_.rank)})),
          takes_turns_(takes_turns) {}

    /// Every rank must have called `leave`, and its operations must be complete, before any calls this.
    void start(Numbering numbering, Range own, Word all_jobs) {
        numbering_ = std::move(numbering);
        random_.seed(seed_);
        recorder_.start(transport_.now(), own.size());
        holdings_.change_own([&](Holding& holding) { holding = {own, 0}; });
        termination_.start(all_jobs);
        // The token's first lap only shows that every rank has put up its range.
        first_lap_ = place_.rank != 0;
        resume(all_jobs);
    }

    /// The next slice of jobs, which is empty once none is left anywhere.
    [[gnu::flatten]] Range give_more(Word at_most) {
        recorder_.enter(nullptr);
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
        recorder_.enter(nullptr);
        leaving_ = true;
        if (takes_turns_) {
            take_turns(0);
        } else if (!termination_.over()) {
            collect_own_tally();
            termination_.report(std::exchange(tally_, 0));
        }
    }

    /// Lets the round go on after all ranks have left it. All ranks call it, with the same number.
    void resume(Word jobs_left) {
        leaving_ = false;
        token_retired_ = jobs_left == 0;
        if (owes_turns() && place_.rank == 0) transport_.pass_token({.jobs_left = jobs_left});
    }

    /// Whether other ranks would wait for ever if this one stopped asking.
    bool owes_turns() const { return takes_turns_ && !token_retired_; }
    const Numbering& numbering() const { return numbering_; }
    const Recorder& recorder() const { return recorder_; }

private:
    enum class Outcome { empty, contended, won };

    /// A victim that has not answered by then is probably in a job, and another is asked as well.
    static constexpr Time patience = std::chrono::microseconds(50);
    /// The pause between remote victims grows with the wait, so that idle ranks do not swamp the busy ones.
    static constexpr int pause_divisor = 8;
    static constexpr Time longest_pause = std::chrono::microseconds(500);
    /// A slice takes one lap of logical time, and by the seed's choice now and then more.
    static constexpr unsigned laps_per_delay = 8;

    Range take(Word at_most, Holding loot = {}) {
        Range slice;
        Word left = 0;
        holdings_.change_own([&](Holding& holding) {
            if (!loot.range.empty()) holding = {loot.range, holding.tally + loot.tally};
            if (holding.range.empty()) return;
            slice = numbering_.cut(holding.range, at_most);
            holding.tally += slice.size();
            left = holding.range.size();
        });
        if (!slice.empty()) recorder_.handed_out(slice.size(), left);
        return slice;
    }

    /// Keeps the first slice and offers the rest in one step, so that no job is passed around for ever.
    Range take_loot(Word at_most) { return take(at_most, {std::exchange(loot_, {}), std::exchange(tally_, 0)}); }

    void collect_own_tally() {
        holdings_.change_own([&](Holding& holding) { tally_ += std::exchange(holding.tally, 0); });
    }

    [[gnu::noinline]] Range wait_for_slice(Word at_most) {
        if (recorder_.finished()) return {};
        const Time since = transport_.now();
        const Range slice = takes_turns_ ? take_turns(at_most) : search(at_most, since);
        const Time now = transport_.now();
        recorder_.waited(now - since);
        if (slice.empty()) recorder_.finish(now, now - since);
        return slice;
    }

    Range search(Word at_most, Time since) {
        if (termination_.over()) return {};
        recorder_.enter(Recorder::stealing);
        collect_own_tally();
        Time next_question = since;
        bool looked_everywhere = place_.one_node();
        while (!termination_.over()) {
            Outcome outcome = rob_node();
            if (outcome == Outcome::empty && !place_.one_node()) {
                const Time now = transport_.now();
                const Time pause = std::min((now - since) / pause_divisor, longest_pause);
                if (const std::optional<Answer> answer = transport_.answer()) {
                    outcome = rob(answer->victim, answer->glimpse);
                    looked_everywhere = true;
                    next_question = now + pause;
                } else if (now >= next_question && !termination_.over()) {
                    transport_.ask(remote_victim());
                    next_question = now + pause + patience;
                }
                termination_.listen();
            }
            if (outcome == Outcome::won) return take_loot(at_most);
            if (outcome == Outcome::empty && looked_everywhere) {
                recorder_.enter(Recorder::terminating);
                termination_.report(std::exchange(tally_, 0));
            }
            if (!termination_.over()) transport_.relax();
        }
        return {};
    }

    /// Tries the other ranks of this node, from a random one on.
    Outcome rob_node() {
        const int others = place_.node_size - 1;
        const int first = others > 1 ? below(others) : 0;
        Outcome best = Outcome::empty;
        for (int step = 0; step < others && best != Outcome::won && !termination_.over(); ++step) {
            int victim = place_.node_first + (first + step) % others;
            if (victim >= place_.rank) ++victim;
            Glimpse& shown = transport_.slot(victim).shown;
            const Glimpse glimpse{holdings_.read(shown.holding), transport_.load(shown.over), shown.world_rank};
            best = std::max(best, rob(victim, glimpse));
        }
        return best;
    }

    int remote_victim() {
        const int victim = below(place_.ranks - place_.node_size);
        return victim < place_.node_first ? victim : victim + place_.node_size;
    }

    /// Takes the back half of the victim's jobs, or its only one. It takes the tally even where there is no job: the
    /// victim may be in its last one for long, and the round cannot end without it.
    Outcome rob(int victim, const Glimpse& glimpse) {
        termination_.learn_from(glimpse);
        const bool has_jobs = !glimpse.holding.range.empty();
        if (has_jobs) recorder_.enter(Recorder::stealing);
        const auto split = [&](Holding& holding) {
            loot_ = {holding.range.front + holding.range.size() / 2, holding.range.back};
            holding.range.back = loot_.front;
            tally_ += std::exchange(holding.tally, 0);
        };
        const bool worth_it = (has_jobs || glimpse.holding.tally != 0) && !termination_.over();
        if (worth_it && !holdings_.try_change(victim, split)) {
            recorder_.found_contended();
            return Outcome::contended;
        }
        if (loot_.empty()) {
            recorder_.found_empty();
            return Outcome::empty;
        }
        recorder_.stole(loot_.size(), glimpse.world_rank, !place_.on_node(victim));
        return Outcome::won;
    }

    /// Only the rank that has the token touches a holding, and no choice depends on the clock.
    Range take_turns(Word at_most) {
        Range slice;
        while (slice.empty() && !token_retired_) {
            Token token = transport_.await_token();
            token.leaving = leaving_ ? token.leaving + 1 : 0;
            if (token.leaving == static_cast<Word>(place_.ranks)) token.jobs_left = 0;
            const bool sits_out = leaving_ || std::exchange(first_lap_, false) || below(laps_per_delay) == 0;
            if (token.jobs_left != 0 && !sits_out) slice = take_or_rob_once(at_most);
            token.jobs_left -= slice.size();
            token_retired_ = token.jobs_left == 0;
            if (!token_retired_ || ++token.informed < static_cast<Word>(place_.ranks)) transport_.pass_token(token);
        }
        return slice;
    }

    Range take_or_rob_once(Word at_most) {
        if (const Range slice = take(at_most); !slice.empty() || place_.one_node()) return slice;
        recorder_.enter(Recorder::stealing);
        const int victim = remote_victim();
        Glimpse glimpse;
        transport_.get(victim, offsetof(Slot, shown), &glimpse, sizeof glimpse);
        if (rob(victim, glimpse) == Outcome::won) return take_loot(at_most);
        recorder_.enter(Recorder::terminating);
        return {};
    }

    /// The standard fixes this engine's output, but not that of its distributions.
    int below(unsigned limit) { return static_cast<int>(random_() % limit); }

    T& transport_;
    Place place_;
    Holdings<T> holdings_;
    Termination<T> termination_;
    Numbering numbering_;
    Recorder recorder_;
    Word seed_;
    std::minstd_rand random_;
    Range loot_;      ///< Stolen, and not yet offered.
    Word tally_ = 0;  ///< Collected, and not yet reported.
    bool takes_turns_;
    bool first_lap_ = false;
    bool leaving_ = false;
    bool token_retired_ = true;
};

}  // namespace commtrail::dlb
