# The eigensolver benchmarks' peers, and the timer of the sparse product.

SLEPC_ENV := .cache/python-slepc

.PHONY: bin/bench-product

bench: $(if $(call selected,eigen)$(call selected,embedding)$(call selected,traffic),$(SLEPC_ENV)/ready bin/bench-product)

bin/bench-product:
	CGO_ENABLED=0 go build -o $@ ./bench/product

$(SLEPC_ENV)/ready: bench/slepc-packages.txt
	$(conda-environment)
