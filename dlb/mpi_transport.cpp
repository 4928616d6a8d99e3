#include "dlb/mpi_transport.hpp"

#include <algorithm>

#include "dlb/failure.hpp"

namespace commtrail::dlb {
namespace {

using namespace std::chrono_literals;

constexpr Time shortest_interval = 40us;
constexpr Time longest_interval = 200us;
constexpr int64_t most_calls_per_serving = 4096;
// A thief first reads a slot and then claims it. After a long job the victim stays in MPI for a moment, so that the
// claim does not have to wait until the next job ends.
constexpr Time long_job = 2ms;
constexpr Time lingering = 10us;

int words_in(size_t bytes) { return static_cast<int>(bytes / sizeof(Word)); }

}  // namespace

MpiTransport::MpiTransport(PrivateComm& comm, int ranks_per_node) : comm_(comm), windows_(comm, ranks_per_node) {
    questions_.fill(MPI_REQUEST_NULL);
}

void MpiTransport::settle() {
    forget_pace();
    for (MPI_Request& question : questions_) comm_.wait(question);
    for (; end_messages_sent_ > 0; --end_messages_sent_) {
        EndMessage& end_message = end_messages_[end_messages_sent_ - 1];
        complete(end_message.request, end_message.neighbour);
    }
    comm_.wait(token_request_);
}

void MpiTransport::close() {
    settle();
    // Thieves may still be reading this rank's slot, and MPI_Win_free need not wait for them before it unmaps.
    comm_.barrier();
    windows_.close();
}

void MpiTransport::complete(MPI_Request& request, int rank) {
    comm_.wait(request);
    check(MPI_Win_flush(rank, windows_.remote));
}

// Not MPI_NO_OP: networks turn that into adding zero, which could write a stale value over the CPU's store.
void MpiTransport::get(int rank, size_t offset, void* into, size_t bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Rget(into, words_in(bytes), MPI_UINT64_T, rank, static_cast<MPI_Aint>(offset), words_in(bytes),
                   MPI_UINT64_T, windows_.remote, &request));
    comm_.wait(request);
}

void MpiTransport::put(int rank, size_t offset, const void* from, size_t bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Rput(from, words_in(bytes), MPI_UINT64_T, rank, static_cast<MPI_Aint>(offset), words_in(bytes),
                   MPI_UINT64_T, windows_.remote, &request));
    complete(request, rank);
}

Word MpiTransport::fetch_and(MPI_Op operation, int rank, size_t offset, Word value) {
    Word before = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Rget_accumulate(&value, 1, MPI_UINT64_T, &before, 1, MPI_UINT64_T, rank, static_cast<MPI_Aint>(offset), 1,
                              MPI_UINT64_T, operation, windows_.remote, &request));
    complete(request, rank);
    return before;
}

void MpiTransport::ask(int victim) {
    forget_pace();
    int unused = -1;
    for (int each = 0; each < most_questions; ++each) {
        if (questions_[each] == MPI_REQUEST_NULL) {
            unused = each;
        } else if (answers_[each].victim == victim) {
            return;
        }
    }
    if (unused < 0) return;
    answers_[unused].victim = victim;
    const int words = words_in(sizeof(Snapshot));
    check(MPI_Rget(&answers_[unused].snapshot, words, MPI_UINT64_T, victim, offsetof(Slot, shown), words, MPI_UINT64_T,
                   windows_.remote, &questions_[unused]));
}

std::optional<Answer> MpiTransport::answer() {
    int index = MPI_UNDEFINED;
    int done = 0;
    if (std::count(questions_.begin(), questions_.end(), MPI_REQUEST_NULL) < most_questions)
        check(MPI_Testany(most_questions, questions_.data(), &index, &done, MPI_STATUS_IGNORE));
    if (done == 0 || index == MPI_UNDEFINED) return std::nullopt;
    return answers_[index];
}

void MpiTransport::tell(int neighbour, int as, Word round) {
    EndMessage& end_message = end_messages_.at(end_messages_sent_++);
    end_message.neighbour = neighbour;
    end_message.round = round;
    const auto offset = static_cast<MPI_Aint>(offsetof(Slot, told) + as * sizeof(Word));
    check(MPI_Rput(&end_message.round, 1, MPI_UINT64_T, neighbour, offset, 1, MPI_UINT64_T, windows_.remote,
                   &end_message.request));
}

void MpiTransport::pass_token(Token token) {
    comm_.wait(token_request_);
    token_ = token;
    synchronise_memory();
    check(MPI_Isend(&token_, words_in(sizeof token_), MPI_UINT64_T, (comm_.rank() + 1) % comm_.size(),
                    PrivateComm::token_tag, comm_.handle(), &token_request_));
}

Token MpiTransport::await_token() {
    Token token;
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Irecv(&token, words_in(sizeof token), MPI_UINT64_T, (comm_.rank() + comm_.size() - 1) % comm_.size(),
                    PrivateComm::token_tag, comm_.handle(), &request));
    comm_.wait(request);
    synchronise_memory();
    return token;
}

void MpiTransport::synchronise_memory() const {
    if (!layout().one_node()) check(MPI_Win_sync(windows_.remote));
}

// On one node too, the program's own messages or another balancer may need this rank to enter MPI.
void MpiTransport::relax() {
    if (comm_.yield_sometimes() || !layout().one_node()) comm_.progress();
}

// Over TCP, entering MPI is a system call, and should take no more than a part in 200 of the time. But thieves come in
// bursts, and wait for each interval. So it grows only with the time for which none has come.
Time MpiTransport::serving_interval(Time now) const {
    const Time affordable = std::min(200 * quickest_progress_, (now - undisturbed_since_) / 32);
    return std::clamp(affordable, shortest_interval, longest_interval);
}

void MpiTransport::serve_now() {
    const Time arrived = now();
    const Time away = std::max(arrived - served_at_, 1ns);
    const int64_t calls = calls_per_serving_ - std::max<int64_t>(calls_to_skip_ + 1, 0);
    calls_per_serving_ = std::clamp<int64_t>(serving_interval(arrived) * calls / away, 1, most_calls_per_serving);
    calls_to_skip_ = calls_per_serving_ - 1;
    served_at_ = arrived;
    served_at_coarse_ = coarse_clock();

    comm_.progress();
    quickest_progress_ = std::min(quickest_progress_, now() - arrived);
    while (away >= long_job && now() - arrived < lingering) comm_.progress();
    // A remote thief's claim blocks the ranks of this node too, so stay in MPI until the thief releases it.
    while (load(slot(layout().rank).claimed) != 0) {
        relax();
        undisturbed_since_ = arrived;
    }
}

}  // namespace commtrail::dlb
