#include "tools/export/trace_events.hpp"

#include <fmt/format.h>

#include <cmath>

#include "output/matching/matching.hpp"
#include "output/stream/calls.hpp"
#include "output/stream/ordered.hpp"
#include "tools/print/details.hpp"
#include "tools/text/json_text.hpp"
#include "tools/text/progress.hpp"

namespace commtrail::listing {
namespace {

constexpr int format_version = 1;

Decimal microseconds(uint64_t nanoseconds) { return {nanoseconds, 3}; }

/// A message's note is when the call that holds its event began, in nanoseconds.
class TraceEventWriter final : MessageSink<uint64_t> {
public:
    TraceEventWriter(Trace& trace, const Span& span, Output& out)
        : definitions_(trace.definitions()),
          span_(span),
          words_(definitions_, Style::json),
          out_(out),
          matcher_(trace, *this, common_start(trace)) {}

    void begin(std::span<const LocationId> locations) {
        out_ << R"({"displayTimeUnit":"ns","otherData":{"commtrail_format":)" << format_version << R"(,"creator":)"
             << json_string(definitions_.creator) << R"(},"traceEvents":[)";
        definitions_.locations.for_each([&](LocationId, const Location&) { threads_.add({CallStack<Slice>(kinds_)}); });
        WorldRank last = WorldRank::none;
        for (const LocationId at : locations) {
            const Location& location = definitions_.locations[at];
            // Viewers keep process and thread 0 for the kernel, and want no two threads with one number.
            threads_[at].track = fmt::format(R"(","pid":{},"tid":{})", raw(location.rank) + 1, raw(at) + 1);
            if (std::exchange(last, location.rank) != location.rank) name_process(at);
            open('M', at) << R"(,"name":"thread_name","args":{"name":"thread )" << location.thread << "\"}}";
        }
    }

    void add(LocationId at, const Event& event) {
        Thread& thread = threads_[at];
        if (const auto* enter = std::get_if<event::Enter>(&event.body)) {
            Slice& slice = thread.calls.enter(event.time, *enter);
            slice.begin_ns = words_.nanoseconds(event.time);
            slice.details = thread.details.size();
        } else if (const auto* leave = std::get_if<event::Leave>(&event.body)) {
            write_slice(at, thread.calls.leave(event.time, leave->unfinished));
        } else if (!write_instant(at, event) && !thread.calls.empty()) {
            const Slice& slice = thread.calls.innermost();
            if (slice.is_mpi() || thread.details.size() - slice.details < most_values) {
                thread.details.push_back(event);
            }
            matcher_.add(at, event, slice.begin_ns);
        }
    }

    void ended(LocationId at) { matcher_.ended(at); }

    void finish() {
        matcher_.finish();
        out_ << "\n],\"stackFrames\":{";
        write_stack_frames();
        out_ << "\n}}\n";
    }

private:
    /// A user region may last for the whole run, and its values wait in memory until it ends.
    static constexpr size_t most_values = 64;

    struct Slice : CallFrame {
        uint64_t begin_ns = 0;
        size_t details = 0;  ///< Where its own start in the thread's.
    };
    struct Thread {
        CallStack<Slice> calls;
        std::string track{};
        std::vector<Event> details{};
    };

    Output& open(char phase, LocationId at) {
        out_ << (std::exchange(started_, true) ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
        return out_ << phase << threads_[at].track;
    }
    Output& open(char phase, LocationId at, uint64_t time) {
        return open(phase, at) << ",\"ts\":" << microseconds(time);
    }

    void name_process(LocationId at) {
        const WorldRank rank = definitions_.locations[at].rank;
        const std::string_view host = definitions_.name(definitions_.processes[rank].host);
        // Perfetto sorts processes by name.
        const size_t digits = std::to_string(definitions_.processes.size() - 1).size();
        std::string name = fmt::format("rank {:0{}}", raw(rank), digits);
        if (!host.empty()) name += fmt::format(" ({})", host);
        open('M', at) << R"(,"name":"process_name","args":{"name":)" << json_string(name) << "}}";
        open('M', at) << R"(,"name":"process_sort_index","args":{"sort_index":)" << raw(rank) << "}}";
    }

    void write_slice(LocationId at, const Slice& slice) {
        Thread& thread = threads_[at];
        const uint64_t end = words_.nanoseconds(slice.end);
        if (span_.touches(slice.begin_ns, end)) {
            open('X', at, slice.begin_ns)
                << ",\"dur\":" << microseconds(end - slice.begin_ns) << ",\"name\":" << words_.region(slice.region);
            out_ << (slice.is_mpi() ? R"(,"cat":"mpi")" : R"(,"cat":"user")");
            const bool has_site = slice.site != SiteId::none;
            if (has_site) {
                is_frame_used_[raw(slice.site)] = true;
                out_ << ",\"sf\":" << raw(slice.site);
            }
            const WorldRank rank = definitions_.locations[at].rank;
            out_ << R"(,"args":{"rank":)" << raw(rank);
            // Perfetto shows the arguments of a slice, but not its stack frames.
            if (has_site) out_ << ",\"callers\":" << words_.callers(slice.site);
            write_call_as_json(out_, words_, slice, slice.unfinished);
            if (thread.details.size() > slice.details) {
                write_details_as_json(out_ << ",\"events\":", words_, rank,
                                      std::span(thread.details).subspan(slice.details));
            }
            out_ << "}}";
        }
        thread.details.resize(slice.details);
    }

    /// A caller has a lower id than its callee, so one pass downwards reaches all callers.
    void write_stack_frames() {
        const char* separator = "\n\"";
        for (size_t id = is_frame_used_.size(); id-- > 0;) {
            if (!is_frame_used_[id]) continue;
            const auto site = static_cast<SiteId>(id);
            out_ << std::exchange(separator, ",\n\"") << id << R"(":{"name":)"
                 << json_string(site_label(definitions_, site));
            if (const SiteId caller = definitions_.sites[site].caller; caller != SiteId::none) {
                is_frame_used_[raw(caller)] = true;
                out_ << R"(,"parent":")" << raw(caller) << '"';
            }
            out_ << '}';
        }
    }

    /// False if `event` belongs to a slice.
    bool write_instant(LocationId at, const Event& event) {
        const auto* counter = std::get_if<event::Counter>(&event.body);
        const auto* mark = std::get_if<event::Mark>(&event.body);
        const auto* recording = std::get_if<event::Recording>(&event.body);
        if (counter == nullptr && mark == nullptr && recording == nullptr) return false;
        const uint64_t time = words_.nanoseconds(event.time);
        if (!span_.touches(time, time)) return true;
        if (counter == nullptr) {
            open('i', at, time) << R"(,"s":"t","cat":"user","name":)";
            out_ << (mark != nullptr ? words_.name(mark->name)
                     : recording->on ? R"("recording on")"
                                     : R"("recording off")")
                 << '}';
        } else if (std::isfinite(counter->value)) {
            open('C', at, time) << ",\"name\":" << words_.name(counter->name) << R"(,"args":{"value":)"
                                << fmt::format("{}", counter->value) << "}}";
        }
        return true;
    }

    /// A viewer binds each end of a flow to the slice around it, so both lie just inside their calls.
    void matched(const Message<uint64_t>& message) override {
        const uint64_t sent = words_.nanoseconds(message.sent.time);
        const uint64_t received = words_.nanoseconds(message.received.time);
        if (!span_.touches(message.sent.note, sent) || !span_.touches(message.received.note, received)) return;
        constexpr std::string_view flow = R"(,"cat":"message","name":"message","id":)";
        ++flows_;
        open('s', message.sent.location, std::max(sent, message.sent.note + 1)) << flow << flows_ << '}';
        open('f', message.received.location, received - (received > message.received.note ? 1 : 0))
            << R"(,"bp":"e")" << flow << flows_ << '}';
    }

    const Definitions& definitions_;
    const Span& span_;
    FunctionKinds kinds_{definitions_};
    Labeller words_;
    Output& out_;
    MessageMatcher<uint64_t> matcher_;
    Table<LocationId, Thread> threads_;
    std::vector<bool> is_frame_used_ = std::vector<bool>(definitions_.sites.size());
    uint64_t flows_ = 0;
    bool started_ = false;
};

}  // namespace

void write_trace_events(Trace& trace, const Span& span, Output& out) {
    const Definitions& definitions = trace.definitions();
    const std::vector<LocationId> locations = span.locations(trace);
    TraceEventWriter writer(trace, span, out);
    writer.begin(locations);
    definitions.locations.for_each([&](LocationId at, const Location&) {
        if (!std::binary_search(locations.begin(), locations.end(), at)) writer.ended(at);
    });
    Progress progress("Exporting", definitions);
    OrderedEvents(trace, locations)
        .for_each(
            [&](LocationId at, const Event& event) {
                progress.step();
                writer.add(at, event);
            },
            [&](LocationId at) { writer.ended(at); });
    writer.finish();
    out.flush();
}

}  // namespace commtrail::listing
