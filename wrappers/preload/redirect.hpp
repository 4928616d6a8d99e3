// Catches the calls that would pass the preload by: those through dlsym on the MPI library's own handle, and those from
// a module that was opened with RTLD_DEEPBIND. Both look in the MPI library before they look in the preload.
//
// dlsym and dlopen are not replaced, because their results depend on who calls them.
#pragma once

namespace commtrail {

/// Redirects such calls in the modules that are loaded.
void start_redirecting();
/// For each later module, before its constructors run. It does nothing until `start_redirecting` has been called.
void redirect_in_new_modules();

}  // namespace commtrail
