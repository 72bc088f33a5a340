package job

import (
	"crypto/sha256"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/kernel"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// KeepGraph is how long a cluster keeps a graph that no job uses.
const KeepGraph = 10 * time.Minute

// A graph that one thread builds in so many seconds costs less than starting a job does.
const trifling = 0.01

// GraphKey returns the name under which a cluster keeps the plan's graph, or "" for one that
// is not worth its memory. Plans with one key have the same entries, and the same counts from
// merging them.
func (p *Plan) GraphKey() string {
	if p.Time(Hardware{Threads: 1, Kernel: kernel.AVX512}, false).Building < trifling {
		return ""
	}
	// Fields are left out, not picked, so that a new one counts until it is known not to.
	source := proto.CloneOf(&geospecv1.JobSpec{Source: p.Spec.GetSource()})
	switch model, file, vectors := source.GetModel(), source.GetGraph(), source.GetVectors(); {
	case model != nil:
		source.Seed, model.Degree = p.Spec.Seed, nil
	case file != nil:
		file.File = ""
	case vectors != nil: // of which the seed and the degree have only chosen the threshold
		vectors.File, vectors.Degree, vectors.SampledDegree = "", nil, 0
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(source)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// GraphMemory estimates what a worker needs to keep so many of the graph's entries.
func (p *Plan) GraphMemory(entries int64) uint64 {
	return uint64(garbage * p.storedBytes() * float64(entries) / max(p.entries(), 1))
}
