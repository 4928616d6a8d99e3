"""What differs after `configure --with-sanitizer`: which jobs run, and that a report fails the test."""
import os
import re
from pathlib import Path

SANITIZER = os.environ.get("TEST_SANITIZER", "")

# Patterns for the ids of the tests that run.
JOBS = {
    "address": [rf"test_{name}\.py" for name in (
        "messages", "collectives", "communicators", "windows_files_threads", "thread_mix", "corners", "status",
        "recovery", "cluster", "replay_traces", "replay_logs", "dlb")],
    # The commands read, recover and pack on several threads.
    "thread": ["thread", "test_critical_path", "test_a_correct_program", "test_run_recovers.*kill",
               r"test_status\.py", "test_packs_through_scratch", "test_each_collector_writes", "test_recovery_gathers",
               "test_commands_read_packs", "test_unpacking_under",
               "test_damage_", "test_check_finds", "test_follow_prints"],
}
LEFT_OUT = [
    "memory_stays_flat",  # The sanitizer holds freed memory back.
    "uses_up_its_descriptors",  # UBSan needs two for its check of a virtual call.
    "netpipe",  # It is not linked with the runtime.
    "a_killed_recovery",  # Slow, and a kill shows no finding.
    # ThreadSanitizer has a thread of its own, and `status` cannot know that it never calls MPI.
    "a_thread_that_may_yet_send", "leave_a_deadlock_certain[alone",
]
RUNTIMES = {"address": "-lasan,-lubsan", "thread": "-ltsan"}

# The test programs crash and blunder on purpose, so they get the runtime and no checks of their own. It can
# follow a C++ exception only if libstdc++ is there from the start.
LINK_FLAGS = [f"-Wl,--push-state,--no-as-needed,{RUNTIMES[SANITIZER]},-lstdc++,--pop-state"] if SANITIZER else []

# Their deliberate signals are no finding either. UCX, under MPICH, would patch the same functions as the sanitizers.
ENVIRONMENT = {
    # GCC 12's runtime misreads a loaded library's thread-local block at some addresses, and the leak check crashes.
    "ASAN_OPTIONS": "handle_segv=0:verify_asan_link_order=0:intercept_tls_get_addr=0",
    "LSAN_OPTIONS": f"print_suppressions=0:suppressions='{Path(__file__).with_name('jobs.leaks')}'",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "handle_segv=0",
    "UCX_MEM_EVENTS": "no",
    "HWLOC_PLUGINS_PATH": "/nonexistent",  # They leak, and are unloaded before a suppression could name them.
} if SANITIZER else {}


def covers(test: str) -> bool:
    return any(re.search(pattern, test) for pattern in JOBS[SANITIZER]) and not any(name in test for name in LEFT_OUT)


def require_no_finding(stderr: str) -> None:
    """The exit status would not do: many tests expect a failure, or kill the job."""
    report = re.search(r".*(\w+Sanitizer: |: runtime error: )", stderr)
    assert not report, f"a sanitizer reports:\n{stderr[report.start():][:12000]}"
