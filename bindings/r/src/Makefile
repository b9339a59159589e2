# A source package includes the Rust workspace; in a clone, that is three directories up.
# ISODELTA_R_LIBRARY names a library that is already built.
.PHONY: all clean

all:
	if [ -f workspace.tar.gz ]; then mkdir -p workspace && tar -xzf workspace.tar.gz -C workspace; fi
	set -e; library="$$ISODELTA_R_LIBRARY"; \
	if [ -z "$$library" ]; then \
	  library=$$(if [ -d workspace ]; then cd workspace; else cd ../../..; fi && \
	    cargo build --release --locked --package isodelta-r >&2 && \
	    find "$$(cd "$${CARGO_TARGET_DIR:-target}" && pwd)/release/" -maxdepth 1 \
	      -name libisodelta_r.so -o -name libisodelta_r.dylib); \
	fi; \
	cp "$$library" isodelta_extendr.so

clean:
	rm -rf isodelta_extendr.so workspace
