// Package engine holds some shards of a graph and of every block, and performs
// operations on them. One engine that owns every shard is a run in one process;
// a worker is an engine behind gRPC.
//
// The engines of a job receive the same calls in the same order and talk to each
// other through [Peers]. A call must not start before the last has returned, and
// after an error the engine is of no further use.
//
// No result depends on the owners or the threads. A row adds its entries in
// ascending column order, starting at its own panel and wrapping round. A sum
// over rows is a sum for each shard, combined by the fixed tree of [Tree].
package engine
