// Package rules has the decisions that see a job through its attempts: what follows a failure,
// when to save or to move, and who gets which shards. Nothing here does I/O or reads a clock.
// Package gang supplies the events and carries the decisions out, and the transcripts in
// testdata show both.
package rules
