// Package random provides counter-based random streams, one for each
// (seed, purpose, vertex).
//
// No stream is ever shared, so a vertex's numbers do not depend on which thread
// or worker draws them, or on what was drawn before. A stream is a small value
// that costs a few nanoseconds to make: create it where it is needed.
//
// Every result has the same bits on every CPU and architecture. The package
// uses only integer arithmetic and correctly rounded floating-point operations,
// with each multiply-add either written as [math.FMA] or kept apart by an
// explicit conversion. Changing any bit changes every model graph, and so needs
// a new numerics version.
//
// The streams are not fit for cryptography.
package random
