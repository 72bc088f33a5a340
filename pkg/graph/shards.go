package graph

const (
	// MaxVertices is the largest graph. Up to this size a shard fits inside
	// one panel, so a row's place in its shard takes 16 bits.
	MaxVertices = 1 << 30

	// PanelSize is the number of columns in a panel.
	PanelSize = 1 << 16

	minShardSize = 256
	maxShards    = 1 << 14
)

// ShardSize returns the number of rows in each shard of an n-vertex graph: the
// smallest power of two that is at least max(256, n/16,384). The last shard may
// be shorter.
func ShardSize(n int) int {
	size := minShardSize
	for size*maxShards < n {
		size *= 2
	}
	return size
}

// PanelCount returns the number of panels of an n-vertex graph.
func PanelCount(n int) int { return (n + PanelSize - 1) / PanelSize }

// ShardCount returns the number of shards of an n-vertex graph.
func ShardCount(n int) int {
	size := ShardSize(n)
	return (n + size - 1) / size
}
