// Package linalg solves eigenproblems on tall matrices that it never sees.
//
// A tall matrix has one row per vertex and lives in a [Backend]: one shard
// engine, or many behind a network. Algorithms hold it by handle, as a [Tall]
// list of [Block]s of at most [BlockWidth] columns, and work on it through a
// [Space]. Only small matrices come back.
//
// Conventions:
//
//   - The destination comes first, and must not be a source unless the method
//     allows it.
//   - A method that returns nothing only queues its operation. The next
//     reduction sends the queue as one batch and reports any error in it.
//   - Whoever receives a block from a function frees it.
//   - Nothing here reads a clock, a file or the machine's size, so the inputs
//     decide every bit of a result.
package linalg
