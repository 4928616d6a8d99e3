// What the functions of <commtrail/annotate.h> do in a traced program.
#include <xxhash.h>

#include <cstring>

#include "output/base/clock.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/calls/thread.hpp"

namespace commtrail {
namespace {

/// A longer name is cut, so that a pointer to something else does not fill the journal.
constexpr size_t longest_name = 4096;
constexpr size_t deepest_regions = 10'000;

enum Use : uint32_t { as_region, as_value, as_counter, as_mark };

std::string_view text_of(const char* name) {
    return name != nullptr ? std::string_view(name, strnlen(name, longest_name)) : "";
}

uint32_t define(Use use, std::string_view text) {
    if (use == as_region) return raw(recorder().region(text, Role::user));
    const NameId name = recorder().name(text);
    if (use != as_mark) recorder().define(use == as_value ? journal::Defines::value : journal::Defines::counter, name);
    return raw(name);
}

/// By content, since the program may reuse a buffer for another name.
uint32_t id_of(Thread& thread, Use use, const char* name) {
    const std::string_view text = text_of(name);
    const uint64_t hash = XXH3_64bits(text.data(), text.size()) + use;
    if (const auto known = thread.names.find(hash); known != thread.names.end()) return known->second;
    return thread.names[hash] = define(use, text);
}

void region_begin(const char* name) {
    Thread* thread = Thread::current();
    if (thread == nullptr) return;
    const journal::CallSiteId call_site =
        thread->sites.call_site(callee_of(RegionId{id_of(*thread, as_region, name)}), COMMTRAIL_OWN_FRAME);
    if (thread->regions.size() == deepest_regions) {
        ++thread->unrecorded_regions;
        return;
    }
    thread->regions.emplace_back(thread->stream)->enter(call_site, clock::now());
}

void region_end() {
    Thread* thread = Thread::current();
    if (thread == nullptr || thread->regions.empty()) return;
    if (thread->unrecorded_regions > 0) {
        --thread->unrecorded_regions;
        return;
    }
    thread->regions.back()->leave(clock::now());
    thread->regions.pop_back();
}

template <typename Record>
void put(Use use, const char* name, auto... value) {
    Thread* thread = Thread::current();
    if (thread == nullptr) return;
    const Record record{NameId{id_of(*thread, use, name)}, value...};
    thread->stream->set_time(clock::now());
    thread->stream->put(record);
}

}  // namespace

commtrail_annotations annotation_functions() {
    return {
        region_begin,
        region_end,
        [](const char* name, int64_t value) { put<event::Value>(as_value, name, value); },
        [](const char* name, double value) { put<event::Counter>(as_counter, name, value); },
        [](const char* name) { put<event::Mark>(as_mark, name); },
        [](int tag, const char* name) {
            if (Thread::current() != nullptr && tag >= 0) recorder().name_tag(Tag{tag}, text_of(name));
        },
    };
}

}  // namespace commtrail
