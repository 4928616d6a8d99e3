// The wrappers' tables, each against a simple model.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include "wrappers/handles/handle_table.hpp"
#include "wrappers/handles/requests.hpp"
#include "wrappers/handles/window.hpp"

namespace commtrail {
namespace {

size_t below(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit)); }

/// Tables are never destroyed, and each looks into all others. So the tests share these, and leave them empty.
RequestTable& table(size_t thread) {
    static auto* const tables = new RequestTable[2];
    return tables[thread];
}

constexpr auto send = Request::Kind::send;

RC_GTEST_PROP(RequestTable, FindsTheRequestOfAVariableOrElseTheOldest, ()) {
    struct Open {
        uint64_t handle;
        const int* variable;
        Request* request;
    };
    std::vector<uint64_t> handles{1, 2};  // And one that shares a bucket with the first.
    for (uint64_t handle = 3; handles.size() < 3; ++handle) {
        if (KeyHash()(handle) % 4096 == KeyHash()(1) % 4096) handles.push_back(handle);
    }
    std::list<Open> model;
    std::array<int, 6> variables{};
    std::vector<std::pair<Request*, Request*>> taken_and_expected;
    for (size_t steps = below(200); steps > 0; --steps) {
        const uint64_t handle = handles[below(handles.size())];
        const int* variable = &variables[below(variables.size())];
        const auto own =
            std::find_if(model.begin(), model.end(), [&](auto& open) { return open.variable == variable; });
        if (own == model.end() && below(3) != 0) {
            model.push_back({handle, variable, &table(0).add(handle, variable, send)});
            continue;
        }
        const auto oldest = std::find_if(model.begin(), model.end(), [&](auto& open) { return open.handle == handle; });
        const auto expected = own != model.end() && own->handle == handle ? own : oldest;
        Request* taken = table(below(2)).take(handle, variable);
        taken_and_expected.emplace_back(taken, expected != model.end() ? expected->request : nullptr);
        if (taken != taken_and_expected.back().second) break;
        if (taken == nullptr) continue;
        if (below(2) == 0) {
            RequestTable::put_back(*taken);
            model.splice(model.begin(), model, expected);
        } else {
            RequestTable::recycle(*taken);
            model.erase(expected);
        }
    }
    size_t left = 0;
    for (const uint64_t handle : handles) {
        for (; Request* request = table(0).take(handle, nullptr); ++left) RequestTable::recycle(*request);
    }
    for (const auto& [taken, expected] : taken_and_expected) RC_ASSERT(taken == expected);
    RC_ASSERT(left == model.size());
}

TEST(RequestTable, RenamesARequestAndClearsItsSlotForTheNext) {
    const int variable = 0;
    Request& request = table(0).add(7, &variable, send);
    request.active = true;
    table(1).rename(7, 8);
    EXPECT_EQ(table(0).take(7, &variable), nullptr);
    ASSERT_EQ(table(0).take(8, &variable), &request);
    RequestTable::recycle(request);
    EXPECT_EQ(request.kind, Request::Kind::unused);
    EXPECT_EQ(&table(0).add(9, &variable, send), &request);
    EXPECT_FALSE(request.active);
    RequestTable::recycle(*table(0).take(9, &variable));
}

TEST(RequestTable, HandsEachRequestToAnotherThreadOnce) {
    constexpr uint64_t count = 2000;
    threads_overlap = true;
    std::thread starter([] {
        for (uint64_t handle = 100; handle < 100 + count; ++handle) table(0).add(handle, nullptr, send);
    });
    for (uint64_t handle = 100; handle < 100 + count; ++handle) {
        Request* request = nullptr;
        while ((request = table(1).take(handle, nullptr)) == nullptr) std::this_thread::yield();
        EXPECT_EQ(request->handle, handle);
        RequestTable::recycle(*request);
        EXPECT_EQ(table(1).take(handle, nullptr), nullptr);
    }
    starter.join();
    threads_overlap = false;
}

struct Numbered {
    size_t number = 0;
};

RC_GTEST_PROP(HandleTable, BehavesAsAMapEvenWhereHandlesShareACacheSlot, ()) {
    static HandleTable<int, Numbered> handles;
    static const std::vector<int> keys = [] {
        std::vector<int> found{-1, 2, 3};
        for (int key = 4; found.size() < 7; ++key) {
            if (KeyHash()(key_of(key)) % 4096 == KeyHash()(2) % 4096) found.push_back(key);
        }
        return found;
    }();
    for (const int key : keys) {
        if (Numbered* left_over = handles.find(key)) handles.erase(*left_over);
    }
    std::map<int, size_t> model;
    for (size_t step = below(200); step > 0; --step) {
        const int key = keys[below(keys.size())];
        Numbered* found = handles.find(key);
        RC_ASSERT((found != nullptr ? found->number : 0) == model[key]);
        const size_t action = below(3);
        // With both, MPI has given the handle out again before the thread that freed it has erased it.
        if (action != 0) handles.insert(key, {step});
        if (found != nullptr) handles.erase(*found);
        model[key] = action != 0 ? step : 0;
    }
}

struct Completions {
    void complete(const event::RmaComplete& done) { ids[raw(done.stage)].insert(done.id); }

    std::array<std::multiset<uint64_t>, 2> ids;  ///< By stage.
};

RC_GTEST_PROP(WindowState, CompletesEachOperationOnceAtEachStage, ()) {
    const size_t ranks = 1 + below(4);
    WindowState window(WindowId{0}, {}, static_cast<int>(ranks));
    RC_ASSERT(!window.has_target(-1) && !window.has_target(static_cast<int>(ranks)));
    std::vector<std::array<std::set<uint64_t>, 2>> open(ranks);  // By target and stage.
    std::set<uint64_t> used{0};
    for (size_t steps = below(100); steps > 0; --steps) {
        const size_t target = below(ranks);
        if (below(3) != 0) {
            auto& [local, remote] = open[target];
            const bool has_request = below(2) == 0;
            const uint64_t id = window.begin_operation(static_cast<int>(target), has_request);
            const bool is_right = has_request || local.empty() ? used.insert(id).second : local.contains(id);
            RC_ASSERT(is_right);
            if (!has_request) local.insert(id);
            remote.insert(id);
            continue;
        }
        const bool for_all = below(2) == 0;
        const size_t stage = below(2);
        Completions recorded;
        window.complete(recorded, for_all ? Rank::any : static_cast<Rank>(target), static_cast<RmaStage>(stage));
        Completions expected;
        for (size_t each = 0; each < ranks; ++each) {
            for (size_t reached = 0; (for_all || each == target) && reached <= stage; ++reached)
                expected.ids[reached].merge(open[each][reached]);
        }
        RC_ASSERT(recorded.ids == expected.ids);
    }
}

}  // namespace
}  // namespace commtrail
