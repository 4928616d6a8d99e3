#include "tools/check/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "output/model/arguments.hpp"

namespace commtrail::checking {
namespace {

struct BasicType {
    std::string_view name;
    std::string_view representation;
};
#define COMMTRAIL_ROW(name, arithmetic, representation) BasicType{#name, representation},
constexpr std::array basic_types{COMMTRAIL_BASIC_TYPES(COMMTRAIL_ROW)};
#undef COMMTRAIL_ROW

constexpr uint64_t endless = UINT64_MAX;

bool is_untyped(size_t type) { return basic_types.at(type).name == "MPI_BYTE"; }

/// The standard wants equal names. But between equal machines, these pairs give the right values.
bool is_harmless(size_t a, size_t b) {
    return is_untyped(a) || is_untyped(b) || basic_types.at(a).representation == basic_types.at(b).representation;
}

}  // namespace

const std::vector<TypeCheck::Run>& TypeCheck::runs_of(NameId type) {
    const auto [place, is_new] = runs_.try_emplace(type);
    if (!is_new) return place->second;
    std::vector<Run> runs;
    for (std::string_view text = evidence_.definitions.name(type); !text.empty();) {
        std::string_view run = text.substr(0, text.find(between_runs));
        text.remove_prefix(std::min(text.size(), run.size() + between_runs.size()));
        uint64_t bytes = endless;
        if (const size_t at = run.find(after_run_length); at != std::string_view::npos) {
            std::from_chars(run.data(), run.data() + at, bytes);
            run.remove_prefix(at + after_run_length.size());
        }
        const auto* const found = std::find_if(basic_types.begin(), basic_types.end(),
                                               [&](const BasicType& each) { return each.name == run; });
        if (found == basic_types.end() || found->name == "MPI_PACKED" || bytes == 0) return place->second;
        runs.push_back({static_cast<size_t>(found - basic_types.begin()), bytes});
    }
    return place->second = std::move(runs);
}

std::optional<TypeCheck::Difference> TypeCheck::first_difference(NameId first, NameId second, Bytes bytes) {
    if (first == second || first == NameId::none || second == NameId::none) return std::nullopt;
    const std::vector<Run>& a = runs_of(first);
    const std::vector<Run>& b = runs_of(second);
    if (a.empty() || b.empty()) return std::nullopt;
    std::optional<Difference> warning;
    size_t i = 0;
    size_t j = 0;
    uint64_t left_of_a = a[0].bytes;
    uint64_t left_of_b = b[0].bytes;
    // Two repeating sequences that agree for the sum of their periods agree for ever.
    size_t steps = 2 * (a.size() + b.size());
    for (uint64_t offset = 0; offset < bytes.value && steps-- > 0;) {
        if (a[i].type != b[j].type) {
            if (!is_harmless(a[i].type, b[j].type))
                return Difference{Fault::type_mismatch, a[i].type, b[j].type, offset};
            if (!warning) warning = Difference{Fault::loose_type, a[i].type, b[j].type, offset};
        }
        const uint64_t length = std::min({left_of_a, left_of_b, bytes.value - offset});
        offset += length;
        if ((left_of_a -= length) == 0) left_of_a = a[i = (i + 1) % a.size()].bytes;
        if ((left_of_b -= length) == 0) left_of_b = b[j = (j + 1) % b.size()].bytes;
    }
    return warning;
}

std::string TypeCheck::label(NameId type) {
    const std::string text = printable(evidence_.definitions.name(type));
    return runs_of(type).size() > 1 ? "{" + text + "}" : text;
}

std::string TypeCheck::remark(const Difference& difference) {
    std::string text;
    if (difference.offset > 0) {
        text = fmt::format("; at byte {}, {} meets {}", difference.offset, basic_types.at(difference.first_type).name,
                           basic_types.at(difference.second_type).name);
    }
    return difference.fault == Fault::loose_type ? text + "; that works only between machines of one kind" : text;
}

std::optional<Fault> TypeCheck::compare(const Side& sender, const Side& receiver, Bytes bytes) {
    const std::optional<Difference> difference = first_difference(sender.type, receiver.type, bytes);
    if (!difference) return std::nullopt;
    const auto describe = [&] {
        return fmt::format("sends {} to {}, which receives it as {}{}", label(sender.type),
                           occurrence_label(evidence_.definitions, receiver.call), label(receiver.type),
                           remark(*difference));
    };
    evidence_.findings.add(difference->fault, sender.call, raw(sender.type), describe, receiver.call);
    return difference->fault;
}

void TypeCheck::compare(const Occurrence& call, NameId origin, NameId target, Bytes bytes) {
    const std::optional<Difference> difference = first_difference(origin, target, bytes);
    if (!difference) return;
    evidence_.findings.add(difference->fault, call, raw(origin), [&] {
        return fmt::format("has {} at the origin, but {} at the target{}", label(origin), label(target),
                           remark(*difference));
    });
}

}  // namespace commtrail::checking
