/* Calls MPI from every shape of stack, several times, so that paths are both learned and found again. */
#define _GNU_SOURCE
#include <alloca.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define APART static __attribute__((noinline))

static volatile int sink;

APART void meet(void) { sink += MPI_Barrier(MPI_COMM_SELF); }

APART void with_alloca(int bytes, void (*next)(void)) {
    volatile char* room = alloca(bytes);
    room[0] = 1;
    next();
    sink += room[0];
}

APART void realigned(void) {
    _Alignas(256) volatile char room[256];
    room[0] = 1;
    with_alloca(100, meet);
    sink += room[0];
}

APART void realigned_with_alloca(int bytes) {
    _Alignas(128) volatile char aligned[128];
    volatile char* room = alloca(bytes);
    room[0] = aligned[0] = 1;
    sink += MPI_Barrier(MPI_COMM_SELF) + room[0] + aligned[0];
}

/* Both branches reach the same depth of the stack, so only a return address far from the call tells them apart. */
APART void recurse(int depth, unsigned turns) { /* NOLINT(misc-no-recursion) */
    if (depth == 0) {
        meet();
    } else if (turns & 1) {
        recurse(depth - 1, turns / 2);
        sink += 1;
    } else {
        recurse(depth - 1, turns / 2);
        sink *= 3;
    }
    sink += depth;
}

/* With their sizes swapped, two frames put the call at one address. */
static int inner_bytes;
APART void second_alloca(void) {
    with_alloca(inner_bytes, meet);
    sink += 1;
}

static void on_signal(int number) {
    meet(); /* NOLINT(bugprone-signal-handler): raise sends it at a known place. */
    sink += number;
}

APART void in_signal_handler(int flags) {
    static char stack[1 << 17];
    const stack_t other = {.ss_sp = stack, .ss_size = sizeof stack};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
    sigaltstack(&other, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sink += raise(SIGUSR1);
}

APART void fiber_body(void) {
    recurse(2, 1);
    sink += 1;
}

APART void in_fiber(void) {
    ucontext_t caller;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(1 << 17), .ss_size = 1 << 17};
    fiber.uc_link = &caller;
    makecontext(&fiber, fiber_body, 0);
    swapcontext(&caller, &fiber);
    free(fiber.uc_stack.ss_sp);
}

static int compare(const void* a, const void* b) {
    meet();
    return *(const int*)a - *(const int*)b;
}

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    for (int round = 0; round < 3; ++round) {
        for (int bytes = 16; bytes <= 64; bytes += 16) {
            inner_bytes = 80 - bytes;
            with_alloca(bytes, second_alloca);
            with_alloca(bytes, realigned);
            realigned_with_alloca(20 * bytes);
        }
        for (unsigned turns = 0; turns < 16; ++turns) recurse(4, turns * 7);
        recurse(100, 5);
        in_signal_handler(0);
        in_signal_handler(SA_ONSTACK);
        in_fiber();
        int numbers[] = {3, 1, 2};
        qsort(numbers, 3, sizeof *numbers, compare);
#pragma omp parallel num_threads(2)
#pragma omp critical
        recurse(1, round);
    }
    sink += MPI_Finalize();
    return 0;
}
