#include "tools/print/details.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "output/model/arguments.hpp"
#include "output/model/unknown_size.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::listing {
namespace {

using namespace event;

/// Takes what would go to an Output.
struct ShapeWriter {
    Shape& shape;

    ShapeWriter& operator<<(std::string_view text) {
        shape.text += text;
        return *this;
    }
    ShapeWriter& operator<<(char character) { return *this << std::string_view(&character, 1); }
    template <std::integral Integer>
    ShapeWriter& operator<<(Integer number) {
        if (std::abs(static_cast<double>(number)) > Shape::largest) return *this << fmt::format("\"{}\"", number);
        shape.numbers.push_back(static_cast<int64_t>(number));
        return *this << '0';
    }
};

/// Each event is described once, as a list of facts. `style` decides how a fact is spelt.
template <Style style, typename Out = Output>
class Details {
public:
    Details(Out& out, Labeller& words, WorldRank rank)
        : out_(out), words_(words), definitions_(words.definitions()), rank_(rank) {}

    void write(std::span<const Event> events) {
        if (json) out_ << '[';
        for (const Event& event : events) std::visit([this](const auto& body) { this->describe(body); }, event.body);
        if (json) out_ << (started_ ? "}]" : "]");
    }

private:
    static constexpr bool json = style == Style::json;

    /// JSON names every event by its `type`. Text has `word` where the function's name does not tell.
    Details& item(std::string_view type, std::string_view word = "") {
        if (json) {
            out_ << (started_ ? R"(},{"type":")" : R"({"type":")") << type << '"';
        } else {
            if (started_) out_ << ';';
            if (!word.empty()) out_ << ' ' << word;
        }
        started_ = true;
        return *this;
    }
    Out& key(std::string_view name, std::string_view word) {
        if (json) return out_ << ",\"" << name << "\":";
        return word.empty() ? out_ << ' ' : out_ << ' ' << word << ' ';
    }
    template <typename Value>
    Details& fact(std::string_view name, std::string_view word, Value value) {
        key(name, word) << value;
        return *this;
    }
    Details& choice(std::string_view name, std::string_view word, std::string_view value) {
        json ? key(name, word) << '"' << value << '"' : key(name, word) << value;
        return *this;
    }
    Details& flag(std::string_view name, std::string_view word, bool is_set) {
        return is_set ? fact(name, "", json ? "true" : word) : *this;
    }
    Details& peer(std::string_view name, CommId comm, Rank peer, std::string_view wildcard = "any") {
        if (peer == Rank::any) return choice(name, name, wildcard);
        const WorldRank process = peer == Rank::root_self ? rank_ : definitions_.world_rank(comm, rank_, peer);
        if (process == WorldRank::none) return *this;
        fact(name, name, raw(process));
        return json && raw(peer) >= 0 ? fact("rank_in_comm", "", raw(peer)) : *this;
    }
    Details& target(WindowId window, Rank rank) {
        return peer("target", definitions_.windows[window].comm, rank, "all");
    }
    Details& tag(Tag tag) {
        if (tag == Tag::none) return *this;
        if (!json || tag == Tag::any) return fact("tag", "tag", words_.tag(tag));
        fact("tag", "", raw(tag));
        const auto named = definitions_.tag_names.find(tag);
        return named == definitions_.tag_names.end() ? *this : fact("tag_name", "", words_.name(named->second));
    }
    Details& size(Bytes bytes, std::string_view name = "bytes", std::string_view word = "") {
        return json ? fact(name, word, bytes.value) : fact(name, word, words_.bytes(bytes));
    }
    Details& traffic(Bytes sent, Bytes received) {
        if (json || sent.value > 0) size(sent, "sent", "sent");
        return json || received.value > 0 ? size(received, "received", "received") : *this;
    }
    Details& on(CommId comm, std::string_view word = "on") {
        return comm == CommId::none ? *this : fact("comm", word, words_.comm(comm));
    }
    Details& on(WindowId window, std::string_view word = "on") { return fact("window", word, words_.window(window)); }
    Details& on(FileId file, std::string_view word = "in") {
        return fact("file", word, words_.name(definitions_.files[file].path));
    }
    Details& request(RequestId id) { return id == RequestId::none ? *this : fact("request", "request", raw(id)); }

    void describe(const Send& e) {
        item("send").peer("to", e.comm, e.to).tag(e.tag).size(e.bytes).on(e.comm).request(e.request);
    }
    void describe(const SendComplete& e) { item("send_complete", "sent").request(e.request); }
    void describe(const ReceivePost& e) {
        item("receive_post").peer("from", e.comm, e.from).tag(e.tag).on(e.comm).request(e.request);
    }
    void describe(const Receive& e) {
        item("receive").peer("from", e.comm, e.from).tag(e.tag);
        if (!is_unknown(e.bytes)) size(e.bytes);
        flag("unknown_size", "size unknown", is_unknown(e.bytes))
            .flag("truncated", "(truncated)", is_truncated(e.bytes));
        on(e.comm).request(e.request);
    }
    void describe(const RequestCancelled& e) { item("cancelled", "cancelled").request(e.request); }
    void describe(const Probe& e) {
        item("probe", "found").peer("from", e.comm, e.from).tag(e.tag).size(e.bytes).on(e.comm);
    }
    void describe(const Awaited& e) {
        item("awaited", "waits for");
        if (e.kind == Awaited::Kind::message) choice("what", "a", "message").peer("from", e.comm, e.peer).tag(e.tag);
        if (e.kind == Awaited::Kind::collective) {
            choice("what", "", operation_name(e.operation)).peer("root", e.comm, e.peer).traffic(e.sent, e.received);
        }
        if (e.kind == Awaited::Kind::request) request(e.request).peer("peer", e.comm, e.peer).tag(e.tag);
        on(e.comm);
    }
    /// The other kinds are stored only when they change, so a line with them would mislead.
    void describe(const Argument& e) {
        if (!is_complaint(e.kind)) return;
        const std::string text = argument_text(definitions_, e);
        item("argument").fact("text", "", std::string_view(json ? json_string(text) : text));
    }

    void describe(const CollectiveBegin& e) {
        if (e.request != RequestId::none) item("collective_begin").request(e.request);
    }
    void describe(const CollectiveEnd& e) {
        const bool is_blocking = e.request == RequestId::none;
        if (!json && is_blocking && e.operation == Operation::destroy_handle) return;
        if (json || !started_ || e.operation != Operation::create_handle || !is_blocking) item("collective");
        if (json || !is_blocking) choice("operation", "", operation_name(e.operation));
        peer("root", e.comm, e.root).traffic(e.sent, e.received).flag("in_place", "in place", e.in_place);
        flag("neighbourhood", "among neighbours", e.neighbourhood).on(e.comm).request(e.request);
    }
    void describe(const CommCreate& e) { item("comm_create").on(e.comm, "creates"); }
    void describe(const CommDestroy& e) { item("comm_destroy").on(e.comm, "frees"); }

    void describe(const WindowCreate& e) { item("window_create").on(e.window, "creates").size(e.bytes); }
    void describe(const WindowDestroy& e) { item("window_destroy").on(e.window, "frees"); }
    void describe(const RmaCollectiveEnd& e) {
        if (e.operation == Operation::barrier) item("fence").on(e.window);
    }
    void describe(const RmaTransfer& e) {
        constexpr std::array kinds{"put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"};
        item(kinds.at(raw(e.kind))).target(e.window, e.target).traffic(e.sent, e.received).on(e.window);
    }
    void describe(const RmaLock& e) {
        item("lock").target(e.window, e.target).flag("exclusive", "exclusive", e.exclusive).on(e.window);
    }
    void describe(const RmaUnlock& e) { item("unlock").target(e.window, e.target).on(e.window); }
    void describe(const RmaSync& e) { item("sync").target(e.window, e.target).on(e.window); }
    void describe(const RmaGroupSync& e) {
        item(e.closes ? "epoch_end" : "epoch_begin")
            .fact("group_size", "group of", definitions_.groups[e.group].size())
            .on(e.window);
    }

    void describe(const FileOpen& e) {
        constexpr std::array modes{"reading", "writing", "reading and writing"};
        item("file_open").on(e.file, "").choice("access", "for", modes.at(raw(e.access)));
    }
    void describe(const FileClose& e) { item("file_close").on(e.file, "").flag("deleted", "deleted", e.deleted); }
    void describe(const FileSeek& e) { item("file_seek").fact("offset", "to", e.result).on(e.file); }
    void describe(const IoBegin& e) {
        item(e.write ? "write" : "read").size(e.bytes);
        if (e.offset != IoBegin::no_offset) fact("offset", "offset", e.offset);
        on(e.file);
    }
    void describe(const IoComplete& e) { item("io_complete", "done").size(e.bytes); }

    void describe(const Counter& e) {
        const std::string value = json && !std::isfinite(e.value) ? "null" : fmt::format("{}", e.value);
        item("counter", "counter").fact("name", "", words_.name(e.name)).fact("value", "=", std::string_view(value));
    }
    void describe(const Value& e) {
        item("value", "value").fact("name", "", words_.name(e.name)).fact("value", "=", e.value);
    }
    void describe(const Mark& e) { item("mark", "mark").fact("name", "", words_.name(e.name)); }
    void describe(const Recording& e) { item("recording", "recording").choice("state", "", e.on ? "on" : "off"); }
    void describe(const Dropped& /*e*/) { item("dropped", "earlier events were dropped, and their totals follow"); }
    void describe(const PeerTotals& e) {
        item(e.one_sided ? "dropped_transfers" : "dropped_messages",
             e.one_sided ? "dropped transfers" : "dropped messages");
        peer("to", e.comm, e.to).fact("count", "count", e.messages).size(e.bytes, "bytes", "total");
    }
    /// The rest is bookkeeping, or too long for a line.
    template <typename Body>
    void describe(const Body& /*body*/) {}

    Out& out_;
    Labeller& words_;
    const Definitions& definitions_;
    WorldRank rank_;
    bool started_ = false;
};

}  // namespace

void write_details_as_text(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events) {
    Details<Style::text>(out, words, rank).write(events);
}

void write_call_as_json(Output& out, Labeller& words, const event::Enter& call, bool unfinished) {
    if (call.site != SiteId::none) out << ",\"site\":" << words.site(call.site);
    if (call.polls > 0) out << ",\"polls\":" << call.polls;
    if (unfinished) out << ",\"unfinished\":true";
}

void write_details_as_json(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events) {
    Details<Style::json>(out, words, rank).write(events);
}

bool find_shape(Shape& shape, Labeller& words, WorldRank rank, const Event& event) {
    shape.text.clear();
    shape.numbers.clear();
    ShapeWriter writer{shape};
    Details<Style::json, ShapeWriter>(writer, words, rank).write({&event, 1});
    return shape.text != "[]";
}

}  // namespace commtrail::listing
