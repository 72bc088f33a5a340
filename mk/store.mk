.PHONY: test-s3

# The store and a cluster on a real S3 server, and on a real disk that fills up.
test-s3: .cache/seaweedfs/bin/weed .cache/etcd/bin/etcd
	PATH="$(CURDIR)/.cache/seaweedfs/bin:$(CURDIR)/.cache/etcd/bin:$$PATH" go test -count=1 -v -tags s3 -timeout 20m ./test/s3

# Each folder is named for its package.
.cache/seaweedfs/bin/weed .cache/etcd/bin/etcd:
	@command -v micromamba >/dev/null || \
		{ echo "This target needs $(@F) from conda-forge: put micromamba on PATH." >&2; exit 1; }
	prefix=$(dir $(@D)); rm -rf $$prefix; \
	micromamba create --yes --prefix "$(CURDIR)/$$prefix" --override-channels --channel conda-forge $$(basename $$prefix)
