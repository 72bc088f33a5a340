package engine

// Each strategy of a join by itself.
var (
	JoinTiles = (*Engine).joinTiles
	Search    = (*Engine).search
)
