package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/output/results"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Format is the version of the stored progress: the files below, and [Binding.Key].
const Format = 1

const (
	progressFolder = "progress"
	indexName      = "index"
)

// record is a file in the progress folder: a finished or submitted point, named for its
// key, or the index, which lists the points behind the table and the report.
type record struct {
	Format int             `json:"format"`
	Key    string          `json:"key"`
	Result json.RawMessage `json:"result,omitempty"`
	Points []string        `json:"points,omitempty"`

	// Request is the request id of a point that was sent to a cluster and has no result yet.
	Request string `json:"request,omitempty"`

	// Files has the hashes that each published file may have: that of its latest
	// content, and that of the content which this was to replace.
	Files map[string][]string `json:"files,omitempty"`
}

// Progress is the folder of a sweep. Each file in it appears whole or not at all,
// so a process may be killed at any moment. One without a path keeps nothing.
type Progress struct{ results.Folder }

func (p Progress) records() results.Folder {
	return results.Folder{Path: filepath.Join(p.Path, progressFolder), Force: true}
}

// read returns an empty record for one that is missing or damaged.
func (p Progress) read(key string) (record, error) {
	path := filepath.Join(p.records().Path, key+".json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, fault.Inputf("reading the sweep's progress: %w", err)
	}
	var r record
	whole := json.Unmarshal(text, &r) == nil
	switch {
	case r.Format != Format && r.Format != 0:
		return record{}, fault.Inputf("%s has format version %d, and this release reads %d: choose another --out", path, r.Format, Format)
	case whole && r.Format == Format && r.Key == key:
		return r, nil
	}
	return record{}, nil
}

func (p Progress) write(ctx context.Context, r record) error {
	r.Format = Format
	// Finished work is worth the moment that it takes to keep, even after Ctrl-C.
	return p.records().Publish(context.WithoutCancel(ctx), []report.File{{
		Name: r.Key + ".json", Write: func(w io.Writer) error { return json.NewEncoder(w).Encode(r) },
	}})
}

// Request returns the request id under which an earlier run sent a point to a cluster, or "".
func (p Progress) Request(point *Point) (string, error) {
	if p.Path == "" {
		return "", nil
	}
	r, err := p.read(point.Key())
	return r.Request, err
}

// KeepRequest stores a point's request id until its result takes the place.
func (p Progress) KeepRequest(ctx context.Context, point *Point, id string) error {
	if p.Path == "" {
		return nil
	}
	return p.write(ctx, record{Key: point.Key(), Request: id})
}

// Earlier counts a sweep's results of the last earlier numerics that made any.
type Earlier struct {
	Numerics uint32
	Points   int
	Adopted  bool // they are the points' results
}

// Load gives the points that have finished before their results, all of one version of
// the numerics. A sweep that had finished under an earlier version stays as it was.
// Otherwise that version's results stay in the folder, and their points run anew.
func (p Progress) Load(points []*Point) (earlier Earlier, err error) {
	if p.Path == "" {
		return earlier, nil
	}
	if _, err := p.read(indexName); err != nil {
		return earlier, err
	}
	current := points[0].Spec.GetNumerics()
	for numerics := current; numerics > 0; numerics-- {
		found, err := p.results(points, numerics)
		if err != nil {
			return earlier, err
		}
		whole := len(found) == len(points)
		if numerics == current || whole {
			for point, result := range found {
				point.adopt(result)
			}
		}
		if numerics < current && (whole || earlier.Points == 0) {
			earlier = Earlier{Numerics: numerics, Points: len(found), Adopted: whole}
		}
		if whole {
			break
		}
	}
	if earlier.Adopted {
		for _, point := range points {
			point.Spec = point.Result.GetSpec()
		}
	}
	return earlier, nil
}

// results returns those that the folder has of one version of the numerics.
func (p Progress) results(points []*Point, numerics uint32) (map[*Point]*geospecv1.Result, error) {
	found := make(map[*Point]*geospecv1.Result)
	for _, point := range points {
		r, err := p.read(point.keyAt(numerics))
		if err != nil {
			return nil, err
		}
		if result := new(geospecv1.Result); protojson.Unmarshal(r.Result, result) == nil && result.GetSpec().GetNumerics() == numerics {
			found[point] = result
		}
	}
	return found, nil
}

// adopt gives the point a result of the same key, which may have come from a file of
// another name.
func (p *Point) adopt(result *geospecv1.Result) {
	p.Result = proto.CloneOf(result)
	if graph := p.Result.GetSpec().GetGraph(); graph != nil {
		graph.File = p.Spec.GetGraph().GetFile()
	}
	if vectors := p.Result.GetSpec().GetVectors(); vectors != nil {
		vectors.File = p.Spec.GetVectors().GetFile()
	}
}

// Run runs the points that have no result, one at a time, and tells finished about
// each. Points with one key run once. A point's failure is recorded in it, is not
// kept, and does not stop the others.
func (p Progress) Run(ctx context.Context, points []*Point, finished func(index int)) error {
	ran := make(map[string]*Point)
	for i, point := range points {
		if twin := ran[point.Key()]; twin != nil {
			point.adopt(twin.Result)
			point.Err = twin.Err
		}
		if !point.Is(Pending) {
			continue
		}
		if ran[point.Key()] = point; ctx.Err() == nil {
			point.Result, point.Err = point.Run(ctx)
		}
		if err := p.keep(ctx, point); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		finished(i)
	}
	return nil
}

func (p Progress) keep(ctx context.Context, point *Point) error {
	if point.Result == nil {
		return nil
	}
	point.Err = nil
	if got, want := point.Result.GetSpec().GetNumerics(), point.Spec.GetNumerics(); got != want {
		return fmt.Errorf("the cluster computes with numerics version %d, and this program with %d: use one release for both", got, want)
	}
	if p.Path == "" {
		return nil
	}
	text, err := results.JSON(point.Result)
	if err != nil {
		return err
	}
	return p.write(ctx, record{Key: point.Key(), Result: text})
}
