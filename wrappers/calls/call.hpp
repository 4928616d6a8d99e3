// One recorded call, from its Enter to its Leave.
#pragma once

#include <tuple>

#include "output/base/clock.hpp"
#include "output/mpi/function_kind.hpp"
#include "wrappers/arguments/hooks.hpp"
#include "wrappers/calls/thread.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

class Call {
public:
    /// False if the call is not to be recorded; then nothing else here may be used.
    bool enter(Function function, const Frame& frame);
    /// The same for a call that may turn out to be a fruitless poll.
    bool enter_poll(Function function, const Frame& frame);
    /// Only the first time counts.
    [[gnu::always_inline]] void leave() {
        if (state_ != State::left) write_leave();
    }

    /// The same for a local call, which may be only counted.
    void leave_local();

    /// Records what the call starts. It is withdrawn if the call fails.
    template <typename Record>
    [[gnu::always_inline]] void announce(const Record& record) {
        stream_->put(record);
    }
    /// Records what the call has completed, at the time of its return.
    template <typename Record>
    [[gnu::always_inline]] void complete(const Record& record) {
        if (state_ == State::entered) mark_return();
        stream_->put(record);
    }
    void announce_blocks(std::span<const event::BlockSizes> runs) {
        if (!runs.empty()) stream_->put_blocks(runs, call_site_);
    }
    /// Ends a poll that found nothing.
    void fruitless(const journal::PollSubject& subject);

    RequestId new_request() { return stream_->new_request(); }
    /// Keeps track of the request that the call has stored in `variable`.
    Request& opened(const MPI_Request* variable, Request::Kind kind) {
        return *(opened_ = &thread_->requests.add(key_of(*variable), variable, kind));
    }
    /// What `opened` has returned last, or null.
    const Request* opened_request() const { return opened_; }
    journal::CallSiteId call_site_id() const { return call_site_; }
    Thread& thread() { return *thread_; }
    journal::Stream& stream() { return *stream_; }
    /// The function and its site.
    journal::CallSite call_site() const { return thread_->sites.call_site_at(call_site_); }

    /// Withdraws what the call has announced.
    void fail();
    /// False while recording is paused, or after it has stopped.
    bool is_recorded() const { return stream_->keeps_records(); }

private:
    enum class State : uint8_t { entered, returned, left };

    bool find_call_site(Function function, const Frame& frame);
    void mark_return();
    void write_leave();

    Thread* thread_ = nullptr;
    journal::Stream* stream_ = nullptr;
    Request* opened_ = nullptr;
    journal::CallSiteId call_site_ = journal::CallSiteId::none;
    State state_ = State::entered;
};

/// A wrapper is a lambda that takes one of these and the function's arguments. What it takes by reference it may
/// replace before it forwards the call.
template <Function function, typename Result, typename... Arguments>
class CallOf : public Call {
public:
    explicit CallOf(Arguments&... arguments) : arguments_(arguments...) {}

    [[gnu::always_inline]] Result forward_unchecked() {
        return std::apply(reinterpret_cast<Result (*)(Arguments...)>(real_functions[raw(function)]), arguments_);
    }
    [[gnu::always_inline]] int forward() {
        const int result = forward_unchecked();
        if (result != MPI_SUCCESS) [[unlikely]]
            fail();
        return result;
    }
    /// Forwards the call, and runs `then` if it succeeded.
    [[gnu::always_inline]] int forward(auto&& then) {
        const int result = forward();
        if (result == MPI_SUCCESS) then();
        return result;
    }

    auto last_argument() const { return std::get<sizeof...(Arguments) - 1>(arguments_); }

private:
    std::tuple<Arguments&...> arguments_;
};

/// Marks the wrapper of a function that polls.
template <typename Wrapper>
struct Polling : Wrapper {};
template <typename Wrapper>
constexpr Polling<Wrapper> polling(Wrapper) {
    return {};
}
template <typename Wrapper>
inline constexpr bool is_polling = false;
template <typename Wrapper>
inline constexpr bool is_polling<const Polling<Wrapper>> = true;

inline constexpr auto enter_and_leave = [](auto& call, auto...) { return call.forward_unchecked(); };

/// What the preload jumps to.
template <Function function, typename Wrapper, typename Result, typename... Arguments>
Result entry(Arguments... values) {
    constexpr FunctionKind kind = function_rows[raw(function)].kind;
    if constexpr (starts_mpi(kind)) tracer().before_start_of_mpi();
    CallOf<function, Result, Arguments...> call(values...);
    const Frame frame = COMMTRAIL_OWN_FRAME;
    if (!(is_polling<Wrapper> ? call.enter_poll(function, frame) : call.enter(function, frame))) [[unlikely]]
        return call.forward_unchecked();
    // An error handler may throw through MPI.
    const struct Leaving {
        Call& call;
        ~Leaving() { kind == FunctionKind::local ? call.leave_local() : call.leave(); }
    } leaving{call};
    arguments::before<function>(call, values...);
    const Result result = Wrapper()(call, values...);
    arguments::after<function>(call, result, values...);
    return result;
}

template <Function function, typename Wrapper, typename Result, typename... Arguments>
void* entry_like(Result (*)(Arguments...)) {
    return reinterpret_cast<void*>(entry<function, Wrapper, Result, Arguments...>);
}
/// MPI_Pcontrol, whose further arguments MPI ignores.
template <Function function, typename Wrapper>
void* entry_like(int (*)(int, ...)) {
    return reinterpret_cast<void*>(entry<function, Wrapper, int, int>);
}

/// For COMMTRAIL_ROWS_section, in a function that has `wrappers`.
#define COMMTRAIL_BIND(name, wrapper) \
    wrappers[raw(Function::name)] = entry_like<Function::name, decltype(wrapper)>(decltype(&P##name){});

}  // namespace commtrail
