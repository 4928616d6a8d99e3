#include "output/mpiuse/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace commtrail::mpiuse {

Writer::Writer(Output& output, const Definitions& definitions) : output_(output) {
    // Readers split a row at blanks and tell subtypes apart by their words.
    std::set<std::string> taken;
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        std::string word(definitions.name(comm.name));
        const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
        std::replace_if(word.begin(), word.end(), is_odd, '_');
        if (word.empty()) word = fmt::format("comm{}", raw(id));
        while (!taken.insert(word).second) word += fmt::format("_{}", raw(id));
        subtypes_.add(word);
    });
    output_ << "# stic etic dtic step rank otherrank type itype subtype isubtype activation tag size sum\n";
    output_ << ranks_comment << definitions.processes.size() << '\n' << tick_rate_comment << "1000000000\n";
}

void Writer::write(const Row& row, CommId comm) {
    if (row.rank != rank_) outstanding_ = 0;
    rank_ = row.rank;
    outstanding_ = row.posts ? outstanding_ + row.bytes.value : outstanding_ - row.bytes.value;
    const auto size = static_cast<int64_t>(row.bytes.value);
    output_ << row.since_step << ' ' << row.since_run << ' ' << row.active << ' ' << row.step << ' ' << raw(row.rank)
            << ' ' << raw(row.peer) << (row.direction == Direction::send ? " send 23 " : " recv 24 ") << subtypes_[comm]
            << ' ' << row.subtype_number << (row.posts ? " 1 " : " 0 ") << raw(row.tag) << ' '
            << (row.posts ? size : -size) << ' ' << outstanding_ << '\n';
}

}  // namespace commtrail::mpiuse
