#   PKG_CONFIG_PATH=WHERE_COPT_IS/lib/pkgconfig make && out/app
COPT_GEN ?= $(shell pkg-config --variable=copt_gen copt)
COPTFLAGS ?= --budget 5

out/app: main.c out/libkernels.a
	$(CC) $(CFLAGS) -o $@ main.c $$(pkg-config --cflags --libs out/kernels.pc)

# The first build tunes, and writes kernels.lock. The depfile adds it, data files and templates.
out/libkernels.a: norms.yaml Makefile
	$(COPT_GEN) norms.yaml --name kernels -o out --lock kernels.lock \
	    --depfile out/kernels.d $(COPTFLAGS)

-include out/kernels.d

.PHONY: clean
clean:
	rm -rf out
