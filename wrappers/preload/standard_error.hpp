// The standard error that the process started with. The program may close descriptor 2, or use it for another file.
#pragma once

namespace commtrail {

/// Notes which file descriptor 2 is. Call it before the program runs.
void remember_standard_error();
/// Opens a second descriptor for that file, if descriptor 2 still has it. Child processes do not inherit it.
void duplicate_standard_error();
/// A descriptor for that file, or -1.
int standard_error();

}  // namespace commtrail
