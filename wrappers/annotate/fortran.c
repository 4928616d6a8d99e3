/* The routines of the Fortran module. A string's length follows the other arguments, and it has no terminator. */
#include <commtrail/annotate.h>
#include <string.h>

enum { longest_name = 255 };

static const char* terminated(char* copy, const char* name, size_t length) {
    while (length > 0 && name[length - 1] == ' ') --length;
    if (length > longest_name) length = longest_name;
    memcpy(copy, name, length);
    copy[length] = '\0';
    return copy;
}

void commtrail_region_begin_(const char* name, size_t length) {
    char copy[longest_name + 1];
    if (commtrail_tracer()) commtrail_region_begin(terminated(copy, name, length));
}

void commtrail_region_end_(void) { commtrail_region_end(); }

void commtrail_value_(const char* name, const int64_t* value, size_t length) {
    char copy[longest_name + 1];
    if (commtrail_tracer()) commtrail_value(terminated(copy, name, length), *value);
}

void commtrail_counter_(const char* name, const double* value, size_t length) {
    char copy[longest_name + 1];
    if (commtrail_tracer()) commtrail_counter(terminated(copy, name, length), *value);
}

void commtrail_mark_(const char* name, size_t length) {
    char copy[longest_name + 1];
    if (commtrail_tracer()) commtrail_mark(terminated(copy, name, length));
}

void commtrail_name_tag_(const int* tag, const char* name, size_t length) {
    char copy[longest_name + 1];
    if (commtrail_tracer()) commtrail_name_tag(*tag, terminated(copy, name, length));
}
