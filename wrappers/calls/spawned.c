/* Usage: spawned [NAME=VALUE...] -- FILE ARGUMENT0 [ARGUMENT...]
 * Starts a spawned program with the tracer's variables. env(1) would change its argv[0], and misread a FILE with a =.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; ++at) putenv(argv[at]);
    if (argc - at < 3) return 2;
    execvp(argv[at + 1], argv + at + 2);
    perror(argv[at + 1]);
    return 127;
}
