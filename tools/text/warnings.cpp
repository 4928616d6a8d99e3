#include "tools/text/warnings.hpp"

#include <fmt/format.h>

#include "output/base/labels.hpp"

namespace commtrail {

void warn_of_gaps_and_flaws(const Trace& trace) {
    for (const auto& sentences : {sentences_of(trace.definitions().gaps), trace.flaws()}) {
        for (const std::string& sentence : sentences)
            fmt::print(stderr, "commtrail: warning: {}\n", printable(sentence));
    }
}

}  // namespace commtrail
