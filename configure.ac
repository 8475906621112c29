AC_INIT([posi], [0.1.0])
AC_CONFIG_SRCDIR([src/posi.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_CHECK_PROG([FLEX], [flex], [flex])
AC_CHECK_PROG([BISON], [bison], [bison])
AS_IF([test -z "$FLEX" || test -z "$BISON"],
      [AC_MSG_ERROR([Flex and Bison are needed (Debian: flex bison)])])
AS_CASE([`$BISON --version | sed 1q`], [*" "[[12]].* | *" 3."[[0-7]] | *" 3."[[0-7]].*],
        [AC_MSG_ERROR([Bison 3.8 or later is needed])])

dnl POSI_NEED(PREFIX, MODULES, DEBIAN PACKAGE)
AC_DEFUN([POSI_NEED],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is needed (Debian: $3)])])])
POSI_NEED([GLIB], [glib-2.0 >= 2.70 gmodule-no-export-2.0], [libglib2.0-dev])
dnl So that newer calls are warned of, and those deprecated since are not.
GLIB_CFLAGS="$GLIB_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_70"
GLIB_CFLAGS="$GLIB_CFLAGS -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_70"
POSI_NEED([GSL], [gsl >= 2.5], [libgsl-dev])
POSI_NEED([JANSSON], [jansson >= 2.13], [libjansson-dev])
AC_SEARCH_LIBS([log], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([dlsym], [dl])
AC_CHECK_FUNCS([pthread_getattr_np pthread_get_stackaddr_np])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is needed (Debian: libcsv-dev)])])

dnl POSI_OPTION(NAME, MACRO, PURPOSE, DEBIAN PACKAGE, TEST THAT SETS found)
AC_DEFUN([POSI_OPTION],
  [AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])], [], [with_$1=check])
   found=no
   AS_IF([test "$with_$1" != no], [$5])
   AS_IF([test "$found" = yes], [AC_DEFINE([HAVE_$2], [1], [Define for $3.])],
         [test "$with_$1" = yes], [AC_MSG_ERROR([$1 was not found (Debian: $4)])],
         [AC_MSG_NOTICE([leaving out $3 (Debian: $4)])])
   AM_CONDITIONAL([WITH_$2], [test "$found" = yes])])

POSI_OPTION([lapack], [LAPACKE], [fast decompositions], [liblapacke-dev libopenblas-dev],
  [PKG_CHECK_MODULES([LAPACK], [lapacke openblas], [found=yes], [:])])
dnl GSL must be linked with exactly one CBLAS.
AS_IF([test "$found" = yes], [GSL_LIBS=`echo "$GSL_LIBS" | sed 's/-lgslcblas//'`])
POSI_OPTION([glpk], [GLPK], [linear programs], [libglpk-dev],
  [AC_CHECK_HEADER([glpk.h], [AC_CHECK_LIB([glpk], [glp_simplex], [found=yes GLPK_LIBS=-lglpk])])])
POSI_OPTION([libxml2], [LIBXML2], [POMDPX files], [libxml2-dev],
  [PKG_CHECK_MODULES([XML], [libxml-2.0], [found=yes], [:])])
POSI_OPTION([readline], [READLINE], [line editing], [libreadline-dev],
  [PKG_CHECK_MODULES([READLINE], [readline], [found=yes], [:])])
POSI_OPTION([mpi], [MPI], [runs on clusters], [libopenmpi-dev openmpi-bin],
  [PKG_CHECK_MODULES([MPI], [ompi-c], [found=yes],
                     [PKG_CHECK_MODULES([MPI], [mpich], [found=yes], [:])])])
AC_SUBST([GLPK_LIBS])
dnl Readline's flags would only narrow the C library's feature macros.
READLINE_CFLAGS=

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([WITH_CHECK], [test "$have_check" = yes])

dnl The system's Python comes first, since `bootstrap` installs headers and modules for it.
AC_ARG_VAR([PYTHON], [the Python for the package and the tests])
AS_IF([test -z "$PYTHON"], [AC_PATH_PROG([PYTHON], [python3], [false], [/usr/bin:$PATH])])
POSI_OPTION([python], [PYTHON], [the package for Python 3.11 or later], [python3-dev],
  [PYTHON_INCLUDE=`"$PYTHON" -c 'import sys, sysconfig
if sys.hexversion >= 0x030B0000: print(sysconfig.get_path("include"))' 2>/dev/null`
   test -f "$PYTHON_INCLUDE/Python.h" && test "$enable_shared" = yes && found=yes])
AS_IF([test "$found" = yes],
  [AS_CASE([$exec_prefix,$prefix], [NONE,NONE], [base=$ac_default_prefix], [NONE,*], [base=$prefix],
           [base=$exec_prefix])
   AS_IF([folder=`"$PYTHON" "$srcdir/src/python/backend/site_folder.py" "$base"`],
         [PYTHON_SEEKS="where $PYTHON finds it"], [PYTHON_SEEKS="which PYTHONPATH must name"])
   pythondir='${exec_prefix}'/$folder])
AC_SUBST([PYTHON_INCLUDE])
AC_SUBST([PYTHON_SEEKS])
AC_SUBST([pythondir])

AC_CONFIG_FILES([Makefile src/posi.pc])
AC_OUTPUT
