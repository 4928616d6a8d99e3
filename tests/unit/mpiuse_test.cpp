// The reader and writer of SWIFT logs.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "output/base/error.hpp"
#include "tests/unit/memory_trace.hpp"
#include "tests/unit/mpiuse_text.hpp"
#include "tools/export/mpiuse_log.hpp"

namespace commtrail::mpiuse {
namespace {

const std::string header = "# stic etic dtic step rank otherrank type itype subtype isubtype activation tag size sum\n";
const std::string rank0 =
    header + "10 910 0 1 0 1 send 22 xv 9 1 5 64 64\n30 930 20 1 0 1 send 22 xv 9 0 5 -64 0\n##\n";
const std::string rank1 =
    header + "12 812 0 1 1 0 recv 26 xv 3 1 5 64 64\n40 840 28 1 1 0 recv 26 xv 3 0 5 -64 0\n##\n";
const std::string traffic = "0@10 sends 64 to 1 xv 5; 0@30 sent; 1@12 posts; 1@40 gets 64 from 0 xv 5; ";

std::string spell(Trace& trace) {
    std::string text;
    const Definitions& defined = trace.definitions();
    defined.locations.for_each([&](LocationId id, const Location& location) {
        for_each_event(trace, id, [&](const Event& event) {
            const auto add = [&](const std::string& what) {
                text += fmt::format("{}@{} {}; ", raw(location.rank), event.time.value, what);
            };
            const auto name = [&](CommId comm) { return defined.name(defined.comms[comm].name); };
            if (const auto* send = std::get_if<event::Send>(&event.body)) {
                add(fmt::format("sends {} to {} {} {}", send->bytes.value, raw(send->to), name(send->comm),
                                raw(send->tag)));
            } else if (const auto* got = std::get_if<event::Receive>(&event.body)) {
                add(fmt::format("gets {} from {} {} {}", got->bytes.value, raw(got->from), name(got->comm),
                                raw(got->tag)));
            }
            if (std::holds_alternative<event::SendComplete>(event.body)) add("sent");
            if (std::holds_alternative<event::ReceivePost>(event.body)) add("posts");
        });
    });
    return text;
}

std::string read(const std::vector<std::string>& texts) {
    try {
        return spell(*log_of(texts));
    } catch (const Error& error) {
        return error.what();
    }
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
    for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
        text.replace(at, old.size(), with);
    return text;
}

std::string exported(Trace& trace) {
    char* bytes = nullptr;
    size_t size = 0;
    std::FILE* stream = open_memstream(&bytes, &size);
    {
        Output output(stream, "memory");
        export_log(trace, {}, output);
    }
    std::fclose(stream);
    const std::unique_ptr<char, decltype(&std::free)> owned(bytes, std::free);
    return {bytes, size};
}

TEST(Mpiuse, JoinedAndSeparateFilesReadAlike) {
    EXPECT_EQ(read({rank0 + rank1}), traffic);
    EXPECT_EQ(read({rank1 + rank0}), traffic);
    EXPECT_EQ(read({rank1, rank0}), traffic);
}

TEST(Mpiuse, ReadsALogAsUsersSaveIt) {
    const std::string clean = rank0 + rank1;
    for (const std::string& saved :
         {replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), replaced(clean, " ", "\t"),
          replaced(clean, " ", ","), replaced(clean, "\n", "  \n\n "), "\xEF\xBB\xBF" + clean,
          "Run 42 of 2024\n\n" + clean, fmt::format("Rank 0\n{}Rank 1\n{}", rank0, rank1),
          replaced(clean, "# stic", "stic"), replaced(clean, header, ""), clean.substr(0, clean.size() - 4)}) {
        EXPECT_EQ(read({saved}), traffic) << saved;
    }
}

TEST(Mpiuse, StepsFollowOneAnotherInTheOrderOfTheirNumbers) {
    const std::string later = "5 0 0 7 0 1 send 22 rho 10 1 1 8 8\n";
    EXPECT_EQ(read({later + rank0 + rank1}),
              "0@10 sends 64 to 1 xv 5; 0@30 sent; 0@46 sends 8 to 1 rho 1; 1@12 posts; 1@40 gets 64 from 0 xv 5; ");
}

/// Counts what is read from it.
class MeteredText : public std::istream {
public:
    MeteredText(const std::string& text, size_t& bytes) : std::istream(nullptr), buffer_(text, bytes) {
        rdbuf(&buffer_);
    }

private:
    struct Buffer : std::stringbuf {
        Buffer(const std::string& text, size_t& bytes) : std::stringbuf(text), bytes(bytes) {}
        std::streamsize xsgetn(char* into, std::streamsize most) override {
            const std::streamsize got = std::stringbuf::xsgetn(into, most);
            bytes += static_cast<size_t>(got);
            return got;
        }
        size_t& bytes;
    } buffer_;
};

TEST(Mpiuse, MixedStepsReadLikeOrderlyOnesAndInOnePass) {
    // More rows than are held in memory at once.
    constexpr int steps = 300, rows_per_step = 120;
    const auto row = [](int step, int tick) {
        return fmt::format("{0} 0 0 {1} 0 1 send 22 xv 9 1 {1} {0} 0\n", tick, step);
    };
    std::string orderly = rank1, by_time = rank1;
    for (int number = 0; number < steps * rows_per_step; ++number) {
        orderly += row(number / rows_per_step, number % rows_per_step);
        by_time += row(steps - 1 - number % steps, number / steps);
    }
    const std::string expected = read({orderly});
    EXPECT_EQ(std::count(expected.begin(), expected.end(), ';'), steps * rows_per_step + 2);
    for (const std::string& text : {orderly, by_time}) {
        size_t bytes = 0;
        const Files files{{"0.dat"}, [&](uint32_t) { return std::make_unique<MeteredText>(text, bytes); }};
        Index index;
        add_to_index(files, 0, index);
        Log log(files, index, 0);
        EXPECT_TRUE(spell(log) == expected);
        EXPECT_LT(bytes, 3 * text.size());
    }
}

TEST(Mpiuse, NamesTheFileAndLineOfAFault) {
    const auto fault = [](const std::string& row) {
        return read({replaced(rank0 + row + "\n" + rank1, "\n", "\r\n")});
    };
    EXPECT_EQ(fault("1 1 0 1 0 1 send 22 xv 9 1 5"), "0.dat:5: a row has 14 fields, and this one has 12");
    EXPECT_EQ(fault("1 1 0 1 0 1 sned 22 xv 9 1 5 8 8"), "0.dat:5: type is 'sned', not send or recv");
    EXPECT_EQ(fault("1 1 0 1 0 1 send 22 xv 9 2 5 8 8"), "0.dat:5: activation is '2', not a whole number from 0 to 1");
    EXPECT_TRUE(fault("1 1 0 1 0 1 send 22 xv 9 1 5 -8 8").starts_with("0.dat:5: size is '-8'"));
    EXPECT_TRUE(fault("1 1 0 1 0 -1 send 22 xv 9 1 5 8 8").starts_with("0.dat:5: otherrank is '-1'"));
    EXPECT_TRUE(
        fault("1 1 0 1 0 1 send 22 xv 9 0 5 -8 8").starts_with("0.dat:5: this row completes a send of 8 bytes"));
    EXPECT_TRUE(fault("oops\n1 1 0 1 0 1 send 22 xv 9 1 5 8 8").starts_with("0.dat:5: this is neither a row nor"));
    EXPECT_TRUE(fault(std::string(100'000, 'x')).starts_with("0.dat:5: the line is longer"));
}

TEST(Mpiuse, RefusesMissingAndRepeatedRanks) {
    EXPECT_EQ(read({rank0}), "0.dat has messages with rank 1, whose rows are missing; give the logs of all ranks");
    EXPECT_EQ(read({rank0, rank1, rank0}), "step 1 of rank 0 is in both 0.dat and 2.dat; give only one of them");
    EXPECT_EQ(read({"words\n"}), "0.dat is neither a trace nor an mpiuse log: it has no rows");
}

TEST(Mpiuse, AnExportReadsBackAsTheSameTraffic) {
    for (unsigned seed = 0; seed < 10; ++seed) {
        std::mt19937 random(seed);
        MemoryTrace trace(3);
        const CommId reversed = trace.comm("odd name,\n#", {1, 0});
        std::array<std::string, 2> expected;
        // Enough rows to cross the reader's blocks.
        for (uint64_t time = 100; time < 100'000; time += 100) {
            const Bytes bytes{random() % 3 * 1000};
            const Tag tag{static_cast<int32_t>(random() % 4)};
            const RequestId request{time};
            trace.call(0, "MPI_Send", time, time + 10, {event::Send{reversed, Rank{0}, tag, {}, bytes}});
            trace.call(1, "MPI_Irecv", time, time + 5, {event::ReceivePost{request}});
            trace.call(1, "MPI_Wait", time + 20, time + 30, {},
                       {event::Receive{reversed, Rank{1}, tag, bytes, request}});
            expected[0] +=
                fmt::format("0@{} sends {} to 1 odd_name___ {}; 0@{} sent; ", time, bytes.value, raw(tag), time + 10);
            expected[1] +=
                fmt::format("1@{} posts; 1@{} gets {} from 0 odd_name___ {}; ", time, time + 30, bytes.value, raw(tag));
        }
        const std::string text = exported(trace);
        const std::unique_ptr<Log> log = log_of({seed % 2 == 0 ? text : replaced(text, "\n", "\r\n")});
        EXPECT_EQ(spell(*log), expected[0] + expected[1]);
        EXPECT_EQ(log->definitions().processes.size(), 3) << "a rank without messages still counts";
        EXPECT_TRUE(log->has_tick_rate());
    }
}

TEST(Mpiuse, ADamagedLogIsReadOrRefusedByName) {
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text = rank0 + rank1;
        for (int changes = 0; changes < 2; ++changes) text[random() % text.size()] = "09-# \r\n\0x\xff"[random() % 10];
        const std::string result = read({text});
        refused += result.starts_with("0.dat") ? 1 : 0;
        EXPECT_TRUE(result.starts_with("0.dat") || result.ends_with("; ")) << text << result;
    }
    EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace commtrail::mpiuse
