// Overlaps of buffers, against a comparison of all their bytes.
#include "wrappers/arguments/buffers.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <deque>
#include <random>
#include <string>
#include <vector>

namespace commtrail::arguments {
namespace {

using ByteSet = std::bitset<256>;

Buffer strided(int64_t begin, int64_t blocks, int64_t block, int64_t stride) {
    return {begin, begin + (blocks - 1) * stride + block, block, stride};
}

ByteSet bytes_of(const Buffer& buffer) {
    ByteSet bytes;
    for (int64_t at = buffer.begin; at < buffer.end; ++at)
        bytes[static_cast<size_t>(at)] = (at - buffer.begin) % buffer.stride < buffer.block;
    return bytes;
}

TEST(Buffers, OverlapOnlyWhereTheyShareAByte) {
    std::mt19937 random(1);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % static_cast<uint64_t>(limit)); };
    const auto any = [&] {
        const int64_t block = 1 + below(6);
        return strided(below(40), 1 + below(6), block, block + 1 + below(8));
    };
    for (int round = 0; round < 20000; ++round) {
        const Buffer a = any();
        const Buffer b = any();
        const size_t common = (bytes_of(a) & bytes_of(b)).count();
        const std::optional<int64_t> found = shared_bytes(a, b);
        const bool is_exact = a.is_contiguous() || b.is_contiguous() || a.stride == b.stride;
        ASSERT_TRUE(is_exact ? found.has_value() == (common > 0) : !found || common > 0) << round;
        if (a.is_contiguous() && b.is_contiguous()) {
            ASSERT_EQ(found.value_or(0), common);
        }
    }
}

TEST(Buffers, APlaceIsTakenAgainOnlyAboveTheSameBuffersAndWithoutAnOverlap) {
    OpenBuffers open;
    const auto repeated = [&](const std::vector<int64_t>& begins) {
        std::string places;
        open.drop_ended();
        for (const int64_t begin : begins) {
            const OpenBuffers::Description description{nullptr, begin, 1};
            const bool is_repeated = open.add_again(description, true);
            if (!is_repeated) open.add(strided(begin, 1, 8, 8), true, description);
            places += is_repeated ? 'y' : 'n';
        }
        return places;
    };
    EXPECT_EQ(repeated({8, 40, 24}), "nnn");
    EXPECT_EQ(repeated({8, 40, 24}), "yyy");
    EXPECT_EQ(repeated({8, 20, 24}), "ynn");
    EXPECT_EQ(repeated({8, 20, 24}), "yyn");
}

TEST(Buffers, AnOldRequestIsFoundBehindManyThatHaveEnded) {
    OpenBuffers open;
    std::deque<Request> requests;
    const auto post = [&](int64_t begin) {
        Request& request = requests.emplace_back();
        request.kind = Request::Kind::receive;
        request.active = true;
        request.request = RequestId{requests.size()};
        open.drop_ended();
        open.add(strided(begin, 1, 8, 8), true, {});
        open.assign(&request);
    };
    const auto owner = [&](int64_t begin) {
        const Buffer buffer = strided(begin, 1, 4, 4);
        const auto conflict = open.may_conflict(buffer, false) ? open.find_conflict(buffer, false) : std::nullopt;
        return conflict ? raw(conflict->request) : 0;
    };
    post(0);
    for (int64_t next = 1; next < 1000; ++next) {
        post(8 * next);
        if (next > 1) requests[requests.size() - 2].active = false;
        ASSERT_EQ(owner(4), 1);
        ASSERT_EQ(owner(8 * next), next + 1);
        ASSERT_EQ(owner(8 * next - 4), next == 1 ? 1 : 0);
    }
    for (int64_t next = 1000; next < 2000; ++next) post(8 * next);
    EXPECT_EQ(owner(int64_t{8} * 1960), 1961) << "the newest 48 are always kept";
}

}  // namespace
}  // namespace commtrail::arguments
