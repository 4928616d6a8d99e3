// Users rebuild while their jobs run. This keeps the files that the job has loaded, for their symbols.
#pragma once

namespace commtrail {

/// From now until the trace ends, copies each module whose file is replaced or deleted into the trace folder. One rank
/// does so for the job.
void keep_rebuilt_modules();

}  // namespace commtrail
