package sweep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/report"
	"github.com/geospec/geospec/internal/results"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Format is the version of the stored progress: the files below, and [Key].
const Format = 1

const (
	progressFolder = "progress"
	indexName      = "index"
)

// record is a file in the progress folder: a finished point, named for its key, or
// the index, which lists the points behind the table and the report.
type record struct {
	Format int             `json:"format"`
	Key    string          `json:"key"`
	Result json.RawMessage `json:"result,omitempty"`
	Points []string        `json:"points,omitempty"`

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

// Load gives the points that have finished before their results.
func (p Progress) Load(points []*Point) error {
	if p.Path == "" {
		return nil
	}
	if _, err := p.read(indexName); err != nil {
		return err
	}
	for _, point := range points {
		r, err := p.read(point.Key)
		if err != nil {
			return err
		}
		if result := new(geospecv1.Result); protojson.Unmarshal(r.Result, result) == nil && result.GetSpec() != nil {
			point.adopt(result)
		}
	}
	return nil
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

// replaceable fails unless files of these names may be written, and returns the
// hashes of the sweep's own among them. Without --force, a file is replaced only if
// it is as the sweep wrote it, and every point behind it is in the new one too.
func (p Progress) replaceable(points []*Point, names []string) (map[string][]string, error) {
	index, err := p.read(indexName)
	if err != nil {
		return nil, err
	}
	now := keys(points)
	extends := !slices.ContainsFunc(index.Points, func(key string) bool {
		_, found := slices.BinarySearch(now, key)
		return !found
	})
	own := make(map[string][]string)
	var others []string
	for _, name := range names {
		if hash := fileHash(filepath.Join(p.Path, name)); extends && slices.Contains(index.Files[name], hash) {
			own[name] = []string{hash}
		} else {
			others = append(others, name)
		}
	}
	return own, p.CheckFree(others)
}

// fileHash returns "" for anything but a regular file that can be read.
func fileHash(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return hashOf(content)
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func keys(points []*Point) []string {
	keys := make([]string, len(points))
	for i, point := range points {
		keys[i] = point.Key
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Prepare makes the folder, unless files of these names would replace others.
func (p Progress) Prepare(points []*Point, names []string) error {
	if p.Path == "" {
		return nil
	}
	if _, err := p.replaceable(points, names); err != nil {
		return err
	}
	return p.records().Make()
}

// Finish writes the files that describe the points.
func (p Progress) Finish(ctx context.Context, points []*Point, files []report.File) error {
	hashes, err := p.replaceable(points, results.Names(files))
	if err != nil {
		return err
	}
	rendered := make([]report.File, len(files))
	for i, file := range files {
		var content bytes.Buffer
		if err := file.Write(&content); err != nil {
			return fmt.Errorf("writing %s: %w", filepath.Join(p.Path, file.Name), err)
		}
		hashes[file.Name] = append(hashes[file.Name], hashOf(content.Bytes()))
		rendered[i] = report.File{Name: file.Name, Write: func(w io.Writer) error {
			_, err := content.WriteTo(w)
			return err
		}}
	}
	// The index goes first, so that a kill between the two leaves a sweep that resumes.
	if err := p.write(ctx, record{Key: indexName, Points: keys(points), Files: hashes}); err != nil {
		return err
	}
	return results.Folder{Path: p.Path, Force: true}.Publish(ctx, rendered)
}

// Run runs the points that have no result, one at a time, and tells finished about
// each. Points with one key run once. A point's failure is recorded in it, is not
// kept, and does not stop the others.
func (p Progress) Run(ctx context.Context, points []*Point, finished func(index int)) error {
	ran := make(map[string]*Point)
	for i, point := range points {
		if twin := ran[point.Key]; twin != nil {
			point.adopt(twin.Result)
			point.Err = twin.Err
		}
		if !point.Is(Pending) {
			continue
		}
		if ran[point.Key] = point; ctx.Err() == nil {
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
	return p.write(ctx, record{Key: point.Key, Result: text})
}
