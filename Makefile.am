ACLOCAL_AMFLAGS = -I .aux

modeldir = $(pkgdatadir)/models
exampledir = $(pkgdatadir)/examples
editordir = $(pkgdatadir)/editors
pkgconfigdir = $(libdir)/pkgconfig

# Warnings in the libraries' headers are not ours to fix.
library_flags = $(GLIB_CFLAGS) $(GSL_CFLAGS) $(JANSSON_CFLAGS) $(XML_CFLAGS) $(LAPACK_CFLAGS)
AM_CPPFLAGS = -D_GNU_SOURCE -DHAVE_INLINE -I$(srcdir)/src $(library_flags:-I%=-isystem %) \
	-DPOSI_MODEL_DIR='"$(modeldir)"' -DPOSI_PLUGIN_DIR='"$(pkglibdir)"'
# Without contraction, a result does not depend on whether the processor has fused multiply-add.
AM_CFLAGS = -std=gnu11 -ffp-contract=off -fno-semantic-interposition -pthread

# libcore has every layer. The command and the tests link it; libposi shows only posi.h of it.
noinst_LTLIBRARIES = libcore.la
include src/sources.mk
nodist_libcore_la_SOURCES = $(generated)
libcore_la_LIBADD = $(GLIB_LIBS) $(GSL_LIBS) $(LAPACK_LIBS) $(JANSSON_LIBS) $(XML_LIBS) \
	$(GLPK_LIBS)

lib_LTLIBRARIES = libposi.la
libposi_la_SOURCES =
libposi_la_LIBADD = libcore.la
libposi_la_LDFLAGS = -version-info 1:0:1 -export-symbols libposi.sym
EXTRA_libposi_la_DEPENDENCIES = libposi.sym
libposi.sym: src/posi.h
	$(AM_V_GEN)sed -n 's/^[a-z][a-z0-9_ ]* \**\(posi_[a-z_]*\)(.*/\1/p' $< | grep -v posi_listener >$@
include_HEADERS = src/posi.h
pkgconfig_DATA = src/posi.pc

bin_PROGRAMS = posi
posi_LDADD = libcore.la $(READLINE_LIBS)

# MPI is a plug-in, so that posi starts without it unless ranks have work to share.
if WITH_MPI
pkglib_LTLIBRARIES = posi-mpi.la
posi_mpi_la_SOURCES = src/tasks/mpi_plugin.c
posi_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS:-I%=-isystem %)
posi_mpi_la_LDFLAGS = -module -avoid-version
posi_mpi_la_LIBADD = $(MPI_LIBS)
endif

BUILT_SOURCES = $(generated)
CLEANFILES = $(generated) libposi.sym

grammar/%.c grammar/%.h: grammar/%.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) --header=grammar/$*.h -o grammar/$*.c $<
grammar/%.c: grammar/%.l
	$(AM_V_GEN)$(MKDIR_P) grammar && $(FLEX) -o $@ $<

# These folders are installed whole.
EXTRA_DIST = README.md bootstrap $(grammars) doc examples models
shipped = $(sort $(wildcard $(addprefix $(srcdir)/,$(1))))
model_DATA = $(call shipped,models/*.posi)
example_DATA = $(call shipped,examples/*.*)
doc_DATA = README.md $(call shipped,doc/*.md doc/*.svg doc/*.png)
man_MANS = doc/posi.1

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(editordir)'
	cp -R $(srcdir)/doc/editors/. '$(DESTDIR)$(editordir)'
	chmod -R u+w '$(DESTDIR)$(editordir)'
uninstall-local:
	rm -rf '$(DESTDIR)$(editordir)'

include src/python/python.mk
include tests/tests.mk
