package formats

// GuardName returns text as [TableWriter] stores it, for a CSV file that is written
// by other means. It does no quoting.
func GuardName(name string) string {
	if needsGuard([]byte(name)) {
		return "'" + name
	}
	return name
}
