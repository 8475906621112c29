# The package is put together in python/posi of the build folder, from which it can be imported.

package_files = $(call shipped,src/python/posi/*.py src/python/posi/*.pyi src/python/posi/py.typed)
extension = python/posi/_core.abi3.so
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(package_files) $(call shipped,src/python/backend/*.py)) \
	src/python/pyproject.toml

# pip seeks these at the top of a tarball.
dist-hook:
	sed 's|\["backend"\]|["src/python/backend"]|' $(srcdir)/src/python/pyproject.toml \
		>$(distdir)/pyproject.toml
	printf 'Metadata-Version: 2.1\nName: posi\nVersion: %s\n' $(VERSION) >$(distdir)/PKG-INFO

if WITH_PYTHON
# It holds all of libcore, so it needs no libposi. Without -rpath, Libtool would make an archive.
noinst_LTLIBRARIES += src/python/_core.la
src_python__core_la_SOURCES = \
	src/python/core/convert.c \
	src/python/core/core.h \
	src/python/core/datum.c \
	src/python/core/env.c \
	src/python/core/module.c \
	src/python/core/session.c \
	src/python/core/visit.c
src_python__core_la_CPPFLAGS = -I$(srcdir)/src -isystem '$(PYTHON_INCLUDE)'
src_python__core_la_LDFLAGS = -module -avoid-version -shrext .so -rpath $(pythondir)/posi \
	-export-symbols-regex '^PyInit__core$$'
src_python__core_la_LIBADD = libcore.la

$(extension): src/python/_core.la $(package_files)
	$(AM_V_GEN)rm -rf python && $(MKDIR_P) python/posi && \
		cp $(package_files) python/posi && cp src/python/.libs/_core.so $@
all-local: $(extension)

install-exec-local: $(extension)
	$(MKDIR_P) '$(DESTDIR)$(pythondir)/posi'
	$(INSTALL_DATA) $(package_files) $(extension) '$(DESTDIR)$(pythondir)/posi'
	@echo 'The Python package is in $(pythondir), $(PYTHON_SEEKS).'

uninstall-python:
	rm -rf '$(DESTDIR)$(pythondir)/posi'

python-package: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(extension)
endif

.PHONY: python-package uninstall-python
uninstall-local: uninstall-python
clean-local:
	rm -rf python
