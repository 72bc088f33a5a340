// Package job turns a spec into a result, on one engine or on a cluster.
//
// [Resolve] checks a spec and fills in its defaults, giving a [Plan]. [Plan.Run]
// drives a [Machine] through the job, and each engine behind the machine builds
// its rows with [Plan.Load].
//
// What differs between kinds of job is behind the interface task, and what differs
// between sources behind builder.
package job
