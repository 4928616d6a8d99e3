// The status as JSON, which is also how it is kept beside a recovered archive.
#include <nlohmann/json.hpp>

#include "output/base/error.hpp"
#include "tools/status/status.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail {
namespace {

constexpr int schema_version = 1;

/// Marks a member that a status saved by 0.2.0 does not have.
constexpr bool may_be_absent = true;

template <typename Field>
constexpr bool is_optional = false;
template <typename Value>
constexpr bool is_optional<std::optional<Value>> = true;

void for_each_field(auto& thread, auto&& visit) requires requires { thread.activity; }
{
    visit("rank", thread.rank);
    visit("thread", thread.thread);
    visit("state", thread.activity);
    visit("alive", thread.alive);
    visit("call", thread.call);
    visit("site", thread.site);
    visit("comm", thread.comm);
    visit("peer", thread.peer);
    visit("tag", thread.tag);
    visit("tag_label", thread.tag_label);
    visit("seconds", thread.seconds);
    visit("waits_for", thread.waits_for);
    visit("waits_for_label", thread.waits_for_label);
    visit("path", thread.path, may_be_absent);
    visit("doing", thread.doing, may_be_absent);
    visit("stack", thread.stack, may_be_absent);
    visit("perf_denied", thread.perf_denied, may_be_absent);
    visit("region", thread.region, may_be_absent);
    visit("signal", thread.signal, may_be_absent);
    visit("got_signal", thread.got_signal, may_be_absent);
    visit("object", thread.object, may_be_absent);
    visit("open_requests", thread.open_requests, may_be_absent);
    visit("open_count", thread.open_count, may_be_absent);
    visit("other_threads", thread.other_threads, may_be_absent);
    visit("other_stack", thread.other_stack, may_be_absent);
    visit("invalid_argument", thread.invalid_argument, may_be_absent);
}

void for_each_field(auto& request, auto&& visit) requires requires { request.kind; }
{
    visit("kind", request.kind);
    visit("comm", request.comm);
    visit("object", request.object);
    visit("peer", request.peer);
    visit("tag", request.tag);
    visit("tag_label", request.tag_label);
}

void for_each_field(auto& crash, auto&& visit) requires requires { crash.is_first; }
{
    visit("rank", crash.rank);
    visit("thread", crash.thread);
    visit("signal", crash.signal);
    visit("stack", crash.stack);
    visit("in_mpi", crash.in_mpi);
    visit("first", crash.is_first);
}

void for_each_field(auto& status, auto&& visit) requires requires { status.deadlock; }
{
    visit("running", status.running);
    visit("finished", status.all_finished);
    visit("deadlock", status.deadlock);
    visit("cycle", status.cycle);
    visit("blocked", status.blocked);
    visit("probable_deadlock", status.probable_deadlock, may_be_absent);
    visit("probable_cycle", status.probable_cycle, may_be_absent);
    visit("probable_blocked", status.probable_blocked, may_be_absent);
    visit("doubts", status.doubts, may_be_absent);
    visit("gaps", status.gaps);
}

void write_fields(const auto& from, Json& into) {
    for_each_field(from, [&]<typename Field>(const char* name, const Field& field, bool /*may_be_absent*/ = false) {
        if constexpr (is_optional<Field>) {
            into[name] = field ? Json(*field) : Json();
        } else {
            into[name] = field;
        }
    });
}

void read_fields(const Json& from, auto& into) {
    for_each_field(into, [&]<typename Field>(const char* name, Field& field, bool is_newer = false) {
        if (is_newer && !from.contains(name)) return;
        if constexpr (is_optional<Field>) {
            field.reset();
            if (!from.at(name).is_null()) from.at(name).get_to(field.emplace());
        } else {
            from.at(name).get_to(field);
        }
    });
}

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Activity, {{Activity::unknown, "unknown"},
                                        {Activity::in_call, "in_call"},
                                        {Activity::polling, "polling"},
                                        {Activity::outside_mpi, "outside_mpi"},
                                        {Activity::finished, "finished"}})

NLOHMANN_JSON_SERIALIZE_ENUM(Doing, {{Doing::unknown, "unknown"},
                                     {Doing::computing, "computing"},
                                     {Doing::in_kernel, "in_kernel"},
                                     {Doing::waiting_for_cpu, "waiting_for_cpu"},
                                     {Doing::asleep, "asleep"},
                                     {Doing::in_io, "in_io"}})

static void to_json(Json& json, const OpenRequest& request) { write_fields(request, json); }
static void from_json(const Json& json, OpenRequest& request) { read_fields(json, request); }

std::string status_json(const Status& status) {
    Json json{{"schema", schema_version}, {"ranks", Json::array()}};
    for (const ThreadStatus& thread : status.threads) write_fields(thread, json["ranks"].emplace_back());
    write_fields(status, json);
    json["in_doubt"] = status.in_doubt;
    json["crashes"] = Json::array();
    for (const Crash& crash : status.crashes) write_fields(crash, json["crashes"].emplace_back());
    return json_text(json) + "\n";
}

Status status_from_json(std::string_view text, const std::string& file_name) {
    try {
        const Json json = Json::parse(text);
        if (json.at("schema") > schema_version)
            throw Error("{} was written by a later release of Commtrail", file_name);
        Status status;
        for (const Json& thread : json.at("ranks")) read_fields(thread, status.threads.emplace_back());
        read_fields(json, status);
        for (const Json& crash : json.value("crashes", Json::array()))
            read_fields(crash, status.crashes.emplace_back());
        return status;
    } catch (const Json::exception& error) {
        throw Error("{} is damaged: {}", file_name, error.what());
    }
}

}  // namespace commtrail
