// The status as JSON, which is also how it is kept beside a recovered archive.
#include <nlohmann/json.hpp>

#include "output/base/error.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

void for_each_field(auto& thread, auto&& visit) requires requires { thread.rank; }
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
}

void for_each_field(auto& status, auto&& visit) requires requires { status.deadlock; }
{
    visit("running", status.running);
    visit("finished", status.all_finished);
    visit("deadlock", status.deadlock);
    visit("cycle", status.cycle);
    visit("blocked", status.blocked);
    visit("gaps", status.gaps);
}

void write_fields(const auto& from, Json& into) {
    for_each_field(from, [&]<typename Field>(const char* name, const Field& field) {
        if constexpr (std::is_same_v<Field, std::optional<int32_t>>) {
            into[name] = field ? Json(*field) : Json();
        } else {
            into[name] = field;
        }
    });
}

void read_fields(const Json& from, auto& into) {
    for_each_field(into, [&]<typename Field>(const char* name, Field& field) {
        if constexpr (std::is_same_v<Field, std::optional<int32_t>>) {
            if (!from.at(name).is_null()) field = from.at(name).get<int32_t>();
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

std::string status_json(const Status& status) {
    Json json{{"schema", schema_version}, {"ranks", Json::array()}};
    for (const ThreadStatus& thread : status.threads) write_fields(thread, json["ranks"].emplace_back());
    write_fields(status, json);
    json["in_doubt"] = status.in_doubt;
    return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

Status status_from_json(std::string_view text, const std::string& file_name) {
    try {
        const Json json = Json::parse(text);
        if (json.at("schema") > schema_version)
            throw Error("{} was written by a later release of Commtrail", file_name);
        Status status;
        for (const Json& thread : json.at("ranks")) read_fields(thread, status.threads.emplace_back());
        read_fields(json, status);
        return status;
    } catch (const Json::exception& error) {
        throw Error("{} is damaged: {}", file_name, error.what());
    }
}

}  // namespace commtrail
