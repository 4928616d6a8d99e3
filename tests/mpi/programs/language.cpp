// The calls of language.c, compiled as C++.
#include "language.c"  // NOLINT(bugprone-suspicious-include)
