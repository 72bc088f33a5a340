// Package analysis computes what users ask of a graph: spectra and embeddings.
//
// Each function works through a [linalg.Space] whose backend holds the graph, and
// returns tall results as handles in that space. A is the graph's matrix, D the
// diagonal matrix of its row sums, J the matrix of ones, and Π = I − J/n.
package analysis
