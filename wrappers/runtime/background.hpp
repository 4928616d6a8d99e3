// The tracer's own thread, which repeats tasks while the program runs. It blocks all signals.
#pragma once

#include <chrono>
#include <functional>

namespace commtrail::background {

/// Returns how long to wait before it runs again. A task that throws is dropped.
using Task = std::function<std::chrono::nanoseconds()>;

/// Runs `task` after `delay`, and from then on as often as it asks. Does nothing if no thread can be started.
void repeat(std::chrono::nanoseconds delay, Task task);

/// Runs all tasks at once. A signal's handler may call it.
void hurry();

/// `stop` runs `last_work` once the thread has ended.
void at_stop(std::function<void()> last_work);

/// Waits for the task that is running, and ends the thread for good. Not for a forked child, which has no such thread.
void stop();

}  // namespace commtrail::background
