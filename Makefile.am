# Each folder's part.am adds to the lists that start here. What stands under CORE does not depend on MPI.

AM_CPPFLAGS = -I$(srcdir) -I$(srcdir)/include -Igenerated $(CORE_CFLAGS) $(HEADER_ONLY_CFLAGS)
AM_CFLAGS = $(WARNINGS)
AM_CXXFLAGS = -std=c++20 $(WARNINGS) $(SANITIZER_FLAGS) \
    -fvisibility=hidden -fvisibility-inlines-hidden -ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
AM_LIBTOOLFLAGS = --silent
WITH_MPI = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)

# What is built for one MPI is installed in its own folder.
mpidir = $(pkglibdir)/$(MPI_NAME)
pkgconfigdir = $(libdir)/pkgconfig
fortrandir = $(pkglibdir)/fortran
LIBCORE = $(CORE_BUILD)libcore.la
LIBCOMMAND = $(CORE_BUILD)libcommand.la

# Paths in a pkg-config file are relative to it, so that the prefix can be moved.
FILL_PKGCONFIG = $(AM_V_GEN)sed -e 's|[@]MPI@|$(MPI_NAME)|g' -e 's|[@]VERSION@|$(VERSION)|' \
    -e "s|[@]LIB_TO_INCLUDE@|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" $< >$@
# gfortran leaves an unchanged module's time alone.
COMPILE_MODULE = $(AM_V_GEN)$(FC) $(FCFLAGS) -c $< -o $(@:.mod=.$(OBJEXT)) && touch $@

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
mpi_PROGRAMS =
lib_LTLIBRARIES =
mpi_LTLIBRARIES =
noinst_LTLIBRARIES =
pkginclude_HEADERS =
pkgconfig_DATA =
nodist_fortran_DATA =
BUILT_SOURCES =
CLEANFILES =
# A folder that also holds object files cannot be named whole.
EXTRA_DIST = bootstrap build-aux setup.cfg tests/fixtures tests/mpi tests/portability tests/unit/otf2.leaks \
    $(srcdir)/tests/bench/*.py $(srcdir)/tests/bench/*.c $(srcdir)/tests/bench/*.F90
# Targets that `make install`, `make uninstall` and `make bench` run too.
INSTALL_HOOKS =
UNINSTALL_HOOKS =
BENCHMARKS =

if CORE
# Laid out as in the source, so that its links hold.
nobase_dist_doc_DATA = README.md CHANGELOG.md \
    docs/analysis.md docs/architecture.md docs/balancer.md docs/clusters.md docs/formats.md docs/hangs-and-crashes.md \
    docs/inspecting.md docs/installing.md docs/paths-and-samples.md \
    docs/replay.md docs/report.png docs/speed.md docs/tracing.md docs/tutorial.md docs/viewing.md
pkginclude_HEADERS += include/commtrail/annotate.h

noinst_LTLIBRARIES += libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(CORE_LIBS)

bin_PROGRAMS += commtrail
commtrail_SOURCES =
commtrail_LDADD = libtools.la libcommand.la libcore.la

# The logic of the commands, apart from their command lines, so that unit tests can link it.
noinst_LTLIBRARIES += libtools.la
libtools_la_SOURCES =

check_PROGRAMS += unit-tests
unit_tests_SOURCES =
unit_tests_LDADD = libtools.la libcore.la $(GTEST_LIBS) -lrapidcheck
endif

include commset/part.am
include output/part.am
include wrappers/part.am
include tools/cli/part.am
include tools/analysis/part.am
include tools/report/part.am
include tools/status/part.am
include tools/print/part.am
include tools/export/part.am
include tools/run/part.am
include tools/check/part.am
include tools/text/part.am
include tools/recover/part.am
include tools/replay/part.am
include dlb/part.am
include tests/part.am

install-data-hook: $(INSTALL_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
