// The end of a process that cannot convert together with the others.
#pragma once

namespace commtrail {

/// Hands the finished journal in. The last process to do so converts for all.
void depart();

}  // namespace commtrail
