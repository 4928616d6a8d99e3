// What a thread remembers of the arguments of its calls.
#pragma once

namespace commtrail::arguments {

struct ThreadState {};

}  // namespace commtrail::arguments
