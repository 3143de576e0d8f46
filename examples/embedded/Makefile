# The edges example as one executable, in the current folder. See docs/embedding.md.
#
#     make -f examples/embedded/Makefile EMBED='--processor avx2'

STREAMOCL ?= streamocl
CFLAGS ?= -O2
examples := $(dir $(lastword $(MAKEFILE_LIST)))..

# The example uses GLib itself, and so links its own copy.
glib_libraries := $(filter-out -lm,$(shell pkg-config --static --libs-only-l glib-2.0))
glib := $(shell pkg-config --cflags glib-2.0) $(patsubst -l%,-l:lib%.a,$(glib_libraries))

edges: $(examples)/edges.c $(examples)/host.c $(examples)/embedded/source.S kernels.o
	$(CC) $(CFLAGS) -DCL_TARGET_OPENCL_VERSION=120 -I$(examples) $^ -o $@ \
	    $(glib) $(shell pkg-config --libs streamocl-embedded)

kernels.o: $(examples)/edges.cl
	$(STREAMOCL) compile --embed $< $(EMBED) -o $@
