# The peer of the graphs benchmark that needs an environment of its own.

bench: $(if $(call selected,graphs),$(FAISS_ENV)/ready)
