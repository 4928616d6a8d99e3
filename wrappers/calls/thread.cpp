#include "wrappers/calls/thread.hpp"

#include <pthread.h>

#include "output/base/clock.hpp"
#include "wrappers/sampler/observer.hpp"

namespace commtrail {
namespace {

struct Pool {
    std::mutex mutex;
    std::vector<Thread*> idle;
    uint32_t next_index = 0;
};

Pool& pool() {
    static auto* const instance = new Pool;
    return *instance;
}

Thread* begin_thread() {
    Recorder& journal = recorder();
    const std::lock_guard lock(pool().mutex);
    if (pool().idle.empty()) pool().idle.push_back(new Thread);
    Thread* thread = pool().idle.back();
    pool().idle.pop_back();
    const uint32_t index = pool().next_index++;
    if (thread->section == nullptr && journal.writer() != nullptr) thread->section = journal.writer()->add_stream();
    if (thread->section != nullptr)
        thread->stream = &thread->recording.emplace(*journal.writer(), *thread->section, index);
    sampler::note_location(index);
    thread->last_io = uint64_t{index} << journal::request_thread_shift;
    if (index == 0) journal.identify([](journal::Identity&) {});
    return thread;
}

void follow_pause(Thread& thread) {
    if (!thread.recording) return;
    const bool records = !tracer().paused && !tracer().stopped;
    if (records == (thread.stream == &*thread.recording)) return;
    thread.stream = records ? &*thread.recording : &thread.forgetful;
    thread.recording->set_time(clock::now());
    thread.recording->put(event::Recording{records});
}

}  // namespace

void Thread::end(void* ending) {
    own = nullptr;
    if (tracer().detached) return;
    sampler::note_location(Sample::no_location);
    auto* thread = static_cast<Thread*>(ending);
    for (; !thread->regions.empty(); thread->regions.pop_back()) thread->regions.back()->leave(clock::now());
    // A section whose records could not be moved out has to keep them.
    if (thread->recording && !thread->recording->close()) thread->section = nullptr;
    thread->recording.reset();
    thread->unrecorded_regions = 0;
    thread->stream = &thread->forgetful;
    const std::lock_guard lock(pool().mutex);
    pool().idle.push_back(thread);
}

Thread* Thread::catch_up() {
    const uint64_t state = state_changes.load(std::memory_order_acquire);
    if (tracer().detached) return nullptr;
    if (own == nullptr) {
        static const pthread_key_t at_exit = [] {
            pthread_key_t key{};
            pthread_key_create(&key, end);
            // A forked child does not have the memory that its parent's threads record into.
            pthread_atfork(nullptr, nullptr, [] {
                pthread_setspecific(at_exit, own = nullptr);
                new (&pool()) Pool;
            });
            return key;
        }();
        own = on_own_stack(begin_thread);
        pthread_setspecific(at_exit, own);
    }
    own->state_seen = state;
    if (const uint64_t unloads = tracer().unloads; std::exchange(own->unloads_seen, unloads) != unloads)
        own->sites.forget();
    follow_pause(*own);
    return own;
}

}  // namespace commtrail
