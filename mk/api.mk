# The public API and the stored records must stay compatible with this image of them.
# The worker protocol is left out: a cluster's processes are of one release.
API_BASELINE := proto/baseline.binpb

.PHONY: check-breaking api-baseline load

check-breaking: bin/buf
	bin/buf breaking --against $(API_BASELINE)

# Run it after adding to the API, so that the additions are protected too, or to accept a break.
api-baseline: bin/buf
	bin/buf build --exclude-source-info --path proto/geospec/v1 --path proto/geospec/store --output $(API_BASELINE)

# Many small jobs on real processes, on Linux. LOAD_FLAGS="-jobs 100" makes it shorter.
load: build
	go build -o bin/etcd go.etcd.io/etcd/server/v3
	PATH="$(BIN):$$PATH" go test -count=1 -v -tags load -timeout 30m ./test/load $(LOAD_FLAGS)
