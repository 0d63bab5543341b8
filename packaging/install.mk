# make install PREFIX=DIR  installs the program, its manual, the examples and the library
# make deb                 builds a Debian package of the same, in the build directory

PREFIX ?= /usr/local
VERSION = $(shell sed -n 's/.*"reachflow \([0-9.]*\)";/\1/p' cli/options.h)
ROOT = $(DESTDIR)$(PREFIX)
STAGE = $(BUILD)/deb/debian/reachflow
DEB_DOC = $(STAGE)/usr/share/doc/reachflow
# The formats require an address, and the project has none.
MAINTAINER ?= The reachflow project <maintainers@reachflow.invalid>
# The packages whose headers put code into the program.
EMBEDDED_PACKAGES := libcli11-dev libeigen3-dev libfmt-dev libhwy-dev nlohmann-json3-dev
DEB_FIELDS = s/@VERSION@/$(VERSION)/; s/@MAINTAINER@/$(MAINTAINER)/
.PHONY: install deb

$(BUILD)/libreachflow.a: $(ENGINE)
	@echo "  AR $@"
	@rm -f $@ && $(AR) qcs $@ $^

install: reachflow $(BUILD)/libreachflow.a
	install -D reachflow '$(ROOT)/bin/reachflow'
	strip --remove-section=.comment '$(ROOT)/bin/reachflow'
	install -D scripts/batch '$(ROOT)/bin/reachflow-batch'
	install -D -m 644 packaging/reachflow.1 '$(ROOT)/share/man/man1/reachflow.1'
	install -D -m 644 packaging/reachflow.bash '$(ROOT)/share/bash-completion/completions/reachflow'
	install -D -m 644 $(BUILD)/libreachflow.a '$(ROOT)/lib/libreachflow.a'
	strip --strip-debug --remove-section=.comment '$(ROOT)/lib/libreachflow.a'
	@for file in $(filter-out cli/% tests/%,$(HEADERS)); do \
	  install -D -m 644 $$file '$(ROOT)/include/reachflow/'$$file || exit; done
	@for file in README.md CHANGELOG.md $$(find docs models examples -type f); do \
	  install -D -m 644 $$file '$(ROOT)/share/reachflow/'$$file || exit; done
	@mkdir -p '$(ROOT)/lib/pkgconfig'
	@sed 's|@PREFIX@|$(abspath $(PREFIX))|; s|@VERSION@|$(VERSION)|; s|@ARITHMETIC@|$(ARITHMETIC)|; s|@LIBRARIES@|$(LIBRARIES)|' \
	  packaging/reachflow.pc.in >'$(ROOT)/lib/pkgconfig/reachflow.pc'

deb:
	@scripts/packages install build deb
	rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(STAGE) PREFIX=/usr
	gzip -9n $(STAGE)/usr/share/man/man1/reachflow.1
	ln -s reachflow.1.gz $(STAGE)/usr/share/man/man1/reachflow-batch.1.gz
	install -D -m 644 packaging/copyright $(DEB_DOC)/copyright
	install -D -m 644 packaging/lintian-overrides $(STAGE)/usr/share/lintian/overrides/reachflow
	@for package in $(EMBEDDED_PACKAGES); do \
	  install -D -m 644 /usr/share/doc/$$package/copyright $(DEB_DOC)/third-party/$$package || exit; done
	@sed "$(DEB_FIELDS); s/@DATE@/$$(date -R -u -r CHANGELOG.md)/" packaging/changelog.in >$(DEB_DOC)/changelog
	@cp CHANGELOG.md $(DEB_DOC)/NEWS && gzip -9n $(DEB_DOC)/changelog $(DEB_DOC)/NEWS
	@mkdir $(STAGE)/DEBIAN && touch $(BUILD)/deb/debian/control
	@cd $(STAGE) && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
	@depends=$$(cd $(BUILD)/deb && dpkg-shlibdeps -O debian/reachflow/usr/bin/reachflow) && \
	  sed "$(DEB_FIELDS); s/@ARCHITECTURE@/$$(dpkg --print-architecture)/; s/@DEPENDS@/$${depends#*=}/; \
	    s/@SIZE@/$$(du -sk $(STAGE)/usr | cut -f 1)/" packaging/control.in >$(STAGE)/DEBIAN/control
	@chmod -R u=rwX,go=rX $(STAGE)
	dpkg-deb --root-owner-group --build $(STAGE) $(BUILD)
