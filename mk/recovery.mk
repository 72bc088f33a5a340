# make bench-recovery needs Linux. RECOVERY=Loss runs one of Loss, Sixteen,
# LeaveAndCancel and Memory.
RECOVERY ?= .
RECOVERY_FLAGS ?=

.PHONY: bench-recovery

bench-recovery: build
	@cd test/recovery && go test -tags chaos -timeout 0 -run '^$$' -bench '$(RECOVERY)' -benchtime 1x \
		-geospec "$(BIN)/geospec" $(RECOVERY_FLAGS) | grep -Ev '^(Benchmark|goos:|goarch:|pkg:|cpu:|ok|PASS$$)'
