/* A preload that gives its process a wrong clock: SKEW_SECONDS ahead, and from now on SKEW_PPM too fast. The date
 * drifts too, so it is no help in correcting that. The program may change the rate, by calling `skew_more`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static const int64_t billion = 1000000000;
static int (*real_clock)(clockid_t, struct timespec*);
static int64_t origin, shift, ppm, changed_at, more_ppm;

static int64_t read_ns(clockid_t clock) {
    struct timespec time;
    real_clock(clock, &time);
    return time.tv_sec * billion + time.tv_nsec;
}

void skew_more(int by_ppm) {
    changed_at = read_ns(CLOCK_MONOTONIC);
    __atomic_store_n(&more_ppm, by_ppm, __ATOMIC_RELEASE);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
    if (!real_clock) {
        const char* seconds = getenv("SKEW_SECONDS");
        const char* rate = getenv("SKEW_PPM");
        shift = seconds ? atoll(seconds) * billion : 0;
        ppm = rate ? atoll(rate) : 0;
        real_clock = dlsym(RTLD_NEXT, "clock_gettime");
        origin = read_ns(CLOCK_MONOTONIC);
    }
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME) return real_clock(clock, time);
    const int64_t more = __atomic_load_n(&more_ppm, __ATOMIC_ACQUIRE);
    const int64_t now = read_ns(CLOCK_MONOTONIC);
    const int64_t drift = ((now - origin) * ppm + (more != 0 ? (now - changed_at) * more : 0)) / 1000000;
    const int64_t shown = drift + (clock == CLOCK_MONOTONIC ? now + shift : read_ns(clock));
    *time = (struct timespec){shown / billion, shown % billion};
    return 0;
}
