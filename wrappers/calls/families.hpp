// What each file of wrappers gives the back end. A bind_ function enters its section of functions.txt in `wrappers`.
#pragma once

#include <commtrail/annotate.h>

#include <cstddef>

namespace commtrail {

void bind_collectives(void** wrappers);
void bind_completion(void** wrappers);
void bind_constructors(void** wrappers);
void bind_datatypes(void** wrappers);
void bind_dynamic_processes(void** wrappers);
void bind_file_io(void** wrappers);
void bind_lifecycle(void** wrappers);
void bind_neighbourhood(void** wrappers);
void bind_one_sided(void** wrappers);
void bind_plain(void** wrappers);
void bind_point_to_point(void** wrappers);
void bind_queries(void** wrappers);

commtrail_annotations annotation_functions();
void* wrap_fortran(size_t routine, void* real_routine);

}  // namespace commtrail
