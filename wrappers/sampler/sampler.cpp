#include "wrappers/sampler/sampler.hpp"

#include <algorithm>
#include <system_error>

#include "output/base/clock.hpp"
#include "output/journal/stream.hpp"
#include "wrappers/paths/site_table.hpp"
#include "wrappers/runtime/background.hpp"
#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/tracer.hpp"
#include "wrappers/sampler/fatal_signals.hpp"
#include "wrappers/sampler/observer.hpp"

namespace commtrail::sampler {
namespace {

/// The frames inside an MPI call would tell the user nothing, and are many.
std::span<const CodeAddress> outside_mpi(std::span<const CodeAddress> stack) {
    const auto is_wrapper = [](const CodeAddress& frame) { return frame.module != nullptr && frame.module->is_tracer; };
    return {std::find_if(stack.rbegin(), stack.rend(), is_wrapper).base(), stack.end()};
}

/// Moves observations into the journal. The observer cannot: its thread does not have the journal's descriptors.
class SampleWriter {
public:
    /// Returns when it should be called again. A kill loses the samples since the last call.
    std::chrono::nanoseconds write_new_samples() {
        if (!std::exchange(has_started_, true)) start_observer();
        Observations observations = observer_ ? observer_->take() : Observations();
        // Never during a pause, but a fatal signal always.
        if (tracer().paused) observations.clear();
        write(observations);
        record_fatal_signal([&](Observation signal) { write(observations = {std::move(signal)}); });
        return std::chrono::milliseconds(observer_ ? 250 : 60'000);
    }

    void finish() {
        has_started_ = true;
        stop_watching_for_fatal_signals();
        if (observer_) observer_->stop();
        write_new_samples();
        if (stream_) stream_->close();
    }

private:
    /// On the background thread, so that the observer inherits its signal mask and floating-point environment.
    void start_observer() try {
        if (tracer().settings.sample_rate != 0) observer_.emplace(tracer().settings.sample_rate);
    } catch (const std::system_error&) {
        observer_.reset();  // The process may have no more threads.
    }

    void write(Observations& observations) {
        if (observations.empty() || tracer().stopped) return;
        if (!stream_) {
            journal::StreamSection* section = recorder().writer()->add_stream();
            if (section == nullptr) return;
            stream_.emplace(*recorder().writer(), *section, journal::BlockHeader::samples_stream);
        }
        const ClockSample now = clock::sample();
        const double rate = ticks_per_nanosecond(first_, now);
        std::stable_sort(observations.begin(), observations.end(),
                         [](const Observation& a, const Observation& b) { return a.monotonic_ns < b.monotonic_ns; });
        for (const Observation& each : observations) {
            const uint64_t age_ns = now.monotonic_ns - std::min(each.monotonic_ns, now.monotonic_ns);
            time_ =
                std::max(time_, without(now.ticks, Ticks{static_cast<uint64_t>(static_cast<double>(age_ns) * rate)}));
            const SiteId site = define_path(outside_mpi(each.stack));
            stream_->set_time(time_);
            stream_->put(
                Sample{{}, each.kind, static_cast<uint32_t>(each.system_thread), each.thread, site, each.amount});
        }
    }

    ClockSample first_ = recorder().identity().first;
    Ticks time_{};
    bool has_started_ = false;
    std::optional<Observer> observer_;
    std::optional<journal::Stream> stream_;
};

}  // namespace

void start() {
    if (recorder().writer() == nullptr) return;
    // This tells `status` to look in the samples for threads that may yet call MPI.
    if (threads_overlap) new (recorder().add_slot()) journal::OpenHandle{.kind = journal::OpenHandle::Kind::threads};
    // Never destroyed: a forked child has no such threads to wait for.
    static auto* const writer = new SampleWriter;
    background::repeat({}, [] { return writer->write_new_samples(); });
    background::at_stop([] { writer->finish(); });
    watch_for_fatal_signals();
}

}  // namespace commtrail::sampler
