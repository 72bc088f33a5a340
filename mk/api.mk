# The public API and the stored records must stay compatible with this image of them.
# The worker protocol is left out: a cluster's processes are of one release.
API_BASELINE := proto/baseline.binpb

.PHONY: check-breaking api-baseline

check-breaking: bin/buf
	bin/buf breaking --against $(API_BASELINE)

# Run it after adding to the API, so that the additions are protected too, or to accept a break.
api-baseline: bin/buf
	bin/buf build --exclude-source-info --path proto/geospec/v1 --path proto/geospec/store --output $(API_BASELINE)
