#include "wrappers/runtime/tracer.hpp"

#include <pthread.h>

namespace commtrail {
namespace {

void detach_forked_child() {
    tracer().change_state([](Tracer& all) { all.detached = true; });
    Recorder* parents = tracer().recorder_if_open();
    if (parents != nullptr && parents->writer() != nullptr) parents->writer()->abandon();
}

}  // namespace

Tracer& tracer() {
    static auto* const instance = new Tracer;
    return *instance;
}

Recorder& Tracer::recorder() {
    if (Recorder* open = recorder_.load(std::memory_order_acquire)) return *open;
    std::call_once(opening_, [&] {
        const QuietSignals quiet;
        recorder_ = new Recorder(settings);
        pthread_atfork(nullptr, nullptr, detach_forked_child);
    });
    return *recorder_;
}

void Tracer::before_start_of_mpi() {
    if (has_tried_to_start.exchange(true)) return;
    on_own_stack([&] {
        const QuietSignals quiet;
        if (detached && recorder_ != nullptr) {
            stopped = false;
            recorder_ = new Recorder(settings, recorder_);
            change_state([](Tracer& all) { all.detached = false; });
        }
        if (!detached) recorder().start_heartbeat();
    });
}

}  // namespace commtrail
