package sweep

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/output/results"
)

// replaceable fails unless files of these names may be written. It returns the hashes
// of the sweep's own among them, and the numerics of their points. Without --force, a
// file is replaced only if it is as the sweep wrote it, and every point behind it is in
// the new one too.
func (p Progress) replaceable(points []*Point, names []string) (own map[string][]string, numerics uint32, err error) {
	index, err := p.read(indexName)
	if err != nil {
		return nil, 0, err
	}
	for numerics = points[0].Spec.GetNumerics(); numerics > 0; numerics-- {
		now := keys(points, numerics)
		if !slices.ContainsFunc(index.Points, func(key string) bool {
			_, found := slices.BinarySearch(now, key)
			return !found
		}) {
			break
		}
	}
	own = make(map[string][]string)
	var others []string
	for _, name := range names {
		if hash := fileHash(filepath.Join(p.Path, name)); numerics > 0 && slices.Contains(index.Files[name], hash) {
			own[name] = []string{hash}
		} else {
			others = append(others, name)
		}
	}
	return own, numerics, p.CheckFree(others)
}

// setAside copies files to a folder named for the numerics that made them.
func (p Progress) setAside(ctx context.Context, names []string, numerics uint32) error {
	folder := results.Folder{Path: filepath.Join(p.Path, fmt.Sprint("numerics-", numerics)), Force: true}
	var files []report.File
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(p.Path, name))
		if err != nil {
			return err
		}
		files = append(files, fileOf(name, content))
	}
	if err := folder.Make(); err != nil {
		return err
	}
	return folder.Publish(ctx, files)
}

func fileOf(name string, content []byte) report.File {
	return report.File{Name: name, Write: func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}}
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

func keys(points []*Point, numerics uint32) []string {
	keys := make([]string, len(points))
	for i, point := range points {
		keys[i] = point.keyAt(numerics)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Prepare makes the folder, unless files of these names would replace others.
func (p Progress) Prepare(points []*Point, names []string) error {
	if p.Path == "" {
		return nil
	}
	if _, _, err := p.replaceable(points, names); err != nil {
		return err
	}
	return cmp.Or(p.Make(), p.records().Make())
}

// Finish writes the files that describe the points. It keeps a copy of those that
// describe results of earlier numerics.
func (p Progress) Finish(ctx context.Context, points []*Point, files []report.File) error {
	numerics := points[0].Spec.GetNumerics()
	hashes, before, err := p.replaceable(points, results.Names(files))
	if err == nil && before < numerics && len(hashes) > 0 {
		err = p.setAside(ctx, slices.Sorted(maps.Keys(hashes)), before)
	}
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
		rendered[i] = fileOf(file.Name, content.Bytes())
	}
	// The index goes first, so that a kill between the two leaves a sweep that resumes.
	if err := p.write(ctx, record{Key: indexName, Points: keys(points, numerics), Files: hashes}); err != nil {
		return err
	}
	return results.Folder{Path: p.Path, Force: true}.Publish(ctx, rendered)
}
