#include "wrappers/handles/signatures.hpp"

#include <map>
#include <mutex>

#include "output/model/arguments.hpp"

namespace commtrail {
namespace {

using Runs = std::vector<Signature::Run>;

constexpr size_t most_runs = 32;
/// A program may make a struct type with new lengths for each message.
constexpr size_t most_signatures = 4096;

const Signature* intern(const Runs& runs) {
    static std::mutex mutex;
    static auto& known = *new std::map<Runs, Signature>;
    const std::lock_guard lock(mutex);
    if (const auto found = known.find(runs); found != known.end()) return &found->second;
    if (known.size() >= most_signatures && runs.size() > 1) return &known[{}];
    Signature& signature = known[runs];
    signature.runs = runs;
    return &signature;
}

void append(Runs& runs, const Signature::Run& run) {
    if (!runs.empty() && runs.back().type == run.type) {
        runs.back().bytes += run.bytes;
    } else {
        runs.push_back(run);
    }
}

}  // namespace

std::string Signature::text() const {
    if (runs.size() == 1) return std::string(runs.front().type);
    std::string text;
    for (const Run& run : runs) {
        if (!text.empty()) text += between_runs;
        text.append(std::to_string(run.bytes)).append(after_run_length).append(run.type);
    }
    return text;
}

const Signature* unknown_signature() {
    static const Signature* const unknown = intern({});
    return unknown;
}

PredefinedType predefined_type(MPI_Datatype type) {
    // Where an MPI has no Fortran, its handles for Fortran's types are MPI_DATATYPE_NULL, which no caller passes.
#define COMMTRAIL_TEST(handle, arithmetic, representation) \
    if (type == (handle)) return {intern({{#handle, 0}}), Arithmetic::arithmetic};
    COMMTRAIL_BASIC_TYPES(COMMTRAIL_TEST)
#undef COMMTRAIL_TEST
    const auto pair_with_int = [](std::string_view first, uint64_t bytes) {
        return PredefinedType{intern({{first, bytes}, {"MPI_INT", sizeof(int)}}), Arithmetic::unknown};
    };
    if (type == MPI_FLOAT_INT) return pair_with_int("MPI_FLOAT", sizeof(float));
    if (type == MPI_DOUBLE_INT) return pair_with_int("MPI_DOUBLE", sizeof(double));
    if (type == MPI_LONG_INT) return pair_with_int("MPI_LONG", sizeof(long));
    if (type == MPI_SHORT_INT) return pair_with_int("MPI_SHORT", sizeof(short));
    return {type == MPI_2INT ? intern({{"MPI_INT", 0}}) : unknown_signature(), Arithmetic::unknown};
}

const Signature* concatenate(std::span<const SignaturePart> parts) {
    Runs runs;
    for (const auto& [signature, bytes] : parts) {
        if (bytes == 0) continue;
        if (signature->runs.empty()) return unknown_signature();
        if (signature->runs.size() == 1) {
            append(runs, {signature->runs.front().type, bytes});
            continue;
        }
        for (uint64_t done = 0; done < bytes && runs.size() <= most_runs;) {
            for (const Signature::Run& run : signature->runs) {
                append(runs, run);
                done += run.bytes;
            }
        }
    }
    if (runs.size() == 1) runs.front().bytes = 0;
    return runs.size() > most_runs ? unknown_signature() : intern(runs);
}

}  // namespace commtrail
