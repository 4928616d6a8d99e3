AC_INIT([Commtrail], [0.2.0], [], [commtrail])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIRS([autotools])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_FC
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static pic-only])
AM_CONDITIONAL([FORTRAN], [test -n "$FC" && test "$FC" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# Not by CXXFLAGS, which would reach the preload too: it is loaded into programs that have no sanitizer.
AC_ARG_WITH([sanitizer], [AS_HELP_STRING([--with-sanitizer=address|thread],
    [build and test with AddressSanitizer and UBSan, or with ThreadSanitizer])])
AS_CASE([$with_sanitizer],
    [address], [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"],
    [thread], [SANITIZER_FLAGS=-fsanitize=thread],
    [""|no], [with_sanitizer=],
    [AC_MSG_ERROR([--with-sanitizer is address or thread, not $with_sanitizer])])
# The libraries take the sanitizer's runtime from the program that loads them.
AS_IF([test -n "$with_sanitizer"], [LDFLAGS="$LDFLAGS -Wl,-z,undefs"])
AC_SUBST([SANITIZER], [$with_sanitizer])
AC_SUBST([SANITIZER_FLAGS])

AC_ARG_WITH([core], [AS_HELP_STRING([--with-core=DIR],
    [build only what depends on MPI, and take the rest from the finished build tree DIR])])
AM_CONDITIONAL([CORE], [test -z "$with_core"])
AS_IF([test -z "$with_core"], [CORE_BUILD=], [CORE_BUILD=$(cd "$with_core" && pwd)/])
AC_SUBST([CORE_BUILD])

# Before glibc 2.34, these are libraries of their own.
LIBS="$LIBS -lpthread -ldl"

# Each minimum is the oldest version that has been tried.
PKG_CHECK_MODULES([CORE], [otf2 >= 3.0 libdw >= 0.188 libelf >= 0.188 fmt >= 9.1 libxxhash >= 0.8 libzstd >= 1.5])
PKG_CHECK_MODULES([HEADER_ONLY], [CLI11 >= 2.1 nlohmann_json >= 3.11])
PKG_CHECK_MODULES([PNG], [libpng >= 1.6])
PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2])
AC_LANG([C++])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 12
#error
#endif
]])], [], [AC_MSG_ERROR([$CXX is too old: set CXX to GCC 12 or Clang 14, or a later one])])
AC_CHECK_PROGS([PATCHELF], [patchelf])
AS_IF([test -z "$PATCHELF"], [AC_MSG_ERROR([patchelf is missing])])
# Autoconf 2.72 chooses C++11, which is too old for robin-map 1.4.
users_cxxflags=$CXXFLAGS
CXXFLAGS="-std=c++20 $CXXFLAGS"
AC_CHECK_HEADER([tsl/robin_map.h], [], [AC_MSG_ERROR([robin-map is missing (Debian: robin-map-dev)])])
CXXFLAGS=$users_cxxflags
AC_ARG_VAR([D3_JS], [the D3 library, which goes into HTML reports (default: Debian's)])
: "${D3_JS:=/usr/share/nodejs/d3/dist/d3.min.js}"
AS_IF([test -f "$D3_JS"], [], [AC_MSG_ERROR([$D3_JS is missing (Debian: node-d3); set D3_JS to a d3.min.js])])
PKG_CHECK_MODULES([GTEST], [gtest_main], [], [AC_MSG_WARN([without GoogleTest, make check will fail])])
AC_ARG_VAR([PYTHON], [a Python 3 that has pytest, for make check])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

# The compiler wrapper is asked for its flags, and not used: code that needs no MPI must not link it.
AC_ARG_VAR([MPICC], [the C compiler wrapper of the MPI to build for])
AC_ARG_VAR([MPIFC], [its Fortran wrapper (default: named like MPICC)])
AC_ARG_VAR([MPIEXEC], [its launcher, for tests and benchmarks (default: named like MPICC)])
AC_ARG_VAR([MPI_NAME], [the name of this MPI's folder and libraries (default: mpich, openmpi or mpi-abi)])
AC_CHECK_PROGS([MPICC], [mpicc.mpich mpicc])
mpi_command=$($MPICC -show) || AC_MSG_ERROR([no MPI found: set MPICC to its C compiler wrapper])
: "${MPIFC:=$(echo "$MPICC" | sed 's/\(.*\)mpicc\(_abi\)\{0,1\}/\1mpif90/')}"
: "${MPIEXEC:=$(echo "$MPICC" | sed 's/\(.*\)mpicc\(_abi\)\{0,1\}/\1mpiexec/')}"
MPI_CPPFLAGS="-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"
# Intel's wrapper quotes its paths, and passes words to the linker with -Xlinker.
eval "set x $mpi_command"
previous_word=
for word; do
    AS_IF([test "$previous_word" = -Xlinker], [word=-Wl,$word])
    AS_CASE([$word],
        [-I/usr/include|-lmpifort], [],
        [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $(echo "$word" | cut -c3-)"],
        [-D*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $word"],
        [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $word"])
    previous_word=$word
done
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])

# The linker tells which of the libraries is MPI itself.
AC_MSG_CHECKING([for the MPI library])
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS" LIBS="$MPI_LIBS $LIBS -Wl,--trace-symbol=PMPI_Finalize"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return PMPI_Finalize();]])],
    [MPI_LIBRARY=$(LC_ALL=C $CXX $CPPFLAGS $LDFLAGS conftest.$ac_ext -o conftest$EXEEXT $LIBS 2>&1 |
        grep 'definition of' | grep -o '/[[^ :]]*\.so[[^ :]]*' | sed 1q)])
AS_IF([test -n "$MPI_LIBRARY"], [MPI_SONAME=$($OBJDUMP -p "$MPI_LIBRARY" | $AWK '/SONAME/ { print $NF }')])
AS_IF([test -z "$MPI_SONAME"], [AC_MSG_ERROR([$MPICC does not link a shared MPI library; see config.log])])
AC_SUBST([MPI_LIBRARY], [$(dirname "$(realpath "$MPI_LIBRARY")")/$MPI_SONAME])
AC_SUBST([MPI_SONAME])
AC_MSG_RESULT([$MPI_LIBRARY])

AC_CHECK_DECL([OPEN_MPI], [interface=openmpi], [interface=mpich], [[#include <mpi.h>]])
AS_CASE([$MPI_SONAME], [libmpi_abi*], [interface=mpi-abi])
: "${MPI_NAME:=$interface}"
AM_CONDITIONAL([MPICH_INTERFACE], [test $interface = mpich])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
