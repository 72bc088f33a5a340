package job

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/models"
)

// largeBuild is the number of entries from which a build leaves enough scratch
// memory behind to be worth a collection.
const largeBuild = 1 << 20

// Build is how an engine goes about building its rows.
type Build struct {
	Memory   uint64 // that the engine may use
	Strip    int    // see [engine.JoinSpec]
	Archive  engine.Archive
	Progress func(share float64) // may be called concurrently
}

// StripRows returns the size of a join's strips, if it begins on so many engines.
func (p *Plan) StripRows(engines int) int { return engine.StripRows(p.Rows, p.dim(), engines) }

// Joins reports whether the graph comes from a join, which loses no work when its
// engines change.
func (p *Plan) Joins() bool { return p.dim() > 0 }

// Load builds those of an engine's rows of the plan's graph that it lacks.
func (p *Plan) Load(ctx context.Context, e *engine.Engine, b Build) (loaded engine.Loaded, err error) {
	if p.Labels != nil {
		e.Labels = p.Labels
	} else if p.planted() {
		e.Labels = plantedLabels{*p.Model}
	}
	join := engine.JoinSpec{Strip: b.Strip, Archive: b.Archive, Progress: b.Progress}
	switch join.RowPairs, join.Sorting = p.joinWeights(); {
	case p.Model != nil && !p.latent():
		loaded, err = e.Draw(ctx, p.Model.TileSize(), p.Model.EachNeighbour, b.Progress)
	case p.Model != nil:
		join.Vectors, join.Threshold = engine.ModelVectors{Model: *p.Model}, p.Spec.GetModel().GetDotThreshold()
		loaded, err = e.Join(ctx, join)
	case p.Spec.GetVectors() != nil:
		// The sample can miss a few rows that are joined to all the others.
		join.MaxEntries = int64(b.Memory / (pairBytes + columnBytes))
		join.Vectors, join.Threshold = p.Dataset, p.Spec.GetVectors().GetThreshold()
		loaded, err = e.Join(ctx, join)
	default:
		symmetrize := graph.Symmetrize(p.Spec.GetGraph().GetSymmetrize())
		loaded, err = e.Ingest(ctx, listing{p.Dataset, symmetrize}, b.Progress)
		err = p.namePair(ctx, err)
	}
	if loaded.Entries >= largeBuild && p.Spec.GetGenerate() == nil {
		debug.FreeOSMemory() // which also lets the solver's blocks start on fresh huge pages
	}
	if start, limit := time.Now(), p.Spec.GetSolver().GetTimeLimitSeconds(); limit > 0 {
		e.Expired = func() bool { return time.Since(start).Seconds() >= limit }
	}
	return loaded, err
}

// namePair rewrites an error about a pair of rows with the user's names for them.
func (p *Plan) namePair(ctx context.Context, err error) error {
	pair, ok := errors.AsType[*graph.PairError](err)
	if !ok {
		return err
	}
	row, rowErr := p.Dataset.Name(ctx, int(pair.Row))
	col, colErr := p.Dataset.Name(ctx, int(pair.Col))
	if rowErr != nil || colErr != nil {
		return fault.Input(errors.Join(err, rowErr, colErr))
	}
	return fault.Inputf("%s: %s", p.Spec.GetGraph().GetFile(), pair.Describe(row, col))
}

// latent reports whether the graph is drawn from a model with latent rows.
func (p *Plan) latent() bool { return p.Spec.GetModel().GetD() > 0 }

// planted reports whether the graph is drawn from a model with labels.
func (p *Plan) planted() bool { return p.Spec.GetModel().GetKind() == string(models.Mixture) }

type plantedLabels struct{ models.Model }

func (plantedLabels) Dim() int { return 1 }

func (m plantedLabels) Fill(_ context.Context, dst []float32, first int) error {
	for i := range dst {
		dst[i] = float32(m.Label(first + i))
	}
	return nil
}

type listing struct {
	*dataset.Dataset
	symmetrize graph.Symmetrize
}

func (l listing) Rules() graph.MergeRules {
	rules := l.Dataset.Rules()
	rules.Symmetrize = l.symmetrize
	return rules
}
