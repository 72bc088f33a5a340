package results

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/graph/formats"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// file is one file of a result.
type file struct {
	name  string
	write func(source, io.Writer) error
}

var graphFiles = map[string]file{
	"mtx":   {"graph.mtx", func(s source, w io.Writer) error { return formats.WriteMatrixMarket(w, s.matrix()) }},
	"npz":   {"graph.npz", func(s source, w io.Writer) error { return formats.WriteNPZ(w, s.matrix()) }},
	"edges": {"graph.edges", source.writeEdgeList},
}

// files lists a job's files, result.json first.
func (f Folder) files(spec *geospecv1.JobSpec) []file {
	files := []file{{resultFile, source.writeResult}}
	arrays := job.ArrayNames(spec)
	for _, array := range arrays {
		switch array {
		case job.GraphArray:
			files = append(files, graphFiles[f.GraphFormat])
		case job.NamesArray:
			files = append(files, file{"vertices.csv", source.writeVertices})
			if slices.Contains(arrays, job.EmbeddingArray) {
				files = append(files, file{embeddingTable, source.writeEmbeddingTable})
			}
		default:
			files = append(files, file{array + ".npy", func(s source, w io.Writer) error { return s.writeNPY(w, array) }})
		}
	}
	return files
}

// source is what the files are made from.
type source struct {
	job.Outcome
	ctx    context.Context
	arrays Arrays
	meter  *Meter
}

func (s source) read(array string, use func(*bufio.Reader) error) error {
	r, err := s.arrays(s.ctx, array)
	if err != nil {
		return err
	}
	return errors.Join(use(bufio.NewReaderSize(io.TeeReader(r, s.meter.of(array)), 1<<16)), r.Close())
}

func (s source) rows() int { return int(s.Result.GetGraph().GetVertices()) }

func (s source) writeResult(w io.Writer) error {
	text, err := JSON(s.Result)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

var npyTypes = map[engine.Encoding]struct {
	name string
	size int64
}{engine.Float64: {"<f8", 8}, engine.Float32: {"<f4", 4}, engine.Int8: {"|i1", 1}}

func (s source) writeNPY(w io.Writer, name string) error {
	at := slices.IndexFunc(s.Arrays, func(a *geospecv1.Array) bool { return a.GetName() == name })
	if at < 0 {
		return fmt.Errorf("the job did not keep its %s", name)
	}
	array := s.Arrays[at]
	dtype, known := npyTypes[engine.Encoding(array.GetEncoding())]
	if !known {
		return fmt.Errorf("this release cannot read an array of %q", array.GetEncoding())
	}
	shape, size := []int{s.rows()}, dtype.size*int64(s.rows())
	if columns := int(array.GetColumns()); columns > 0 {
		shape, size = append(shape, columns), size*int64(columns)
	}
	if err := formats.WriteNPYHeader(w, dtype.name, shape...); err != nil {
		return err
	}
	return s.read(name, func(r *bufio.Reader) error {
		copied, err := io.Copy(w, r)
		if err == nil && copied != size {
			err = fmt.Errorf("the stored array has %d bytes, not %d", copied, size)
		}
		return err
	})
}

func (s source) eachName(visit func(name []byte) error) error {
	return s.read(job.NamesArray, func(r *bufio.Reader) error {
		names := dataset.NameReader{In: r}
		for range s.rows() {
			name, err := names.Next()
			if err == nil {
				err = visit(name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s source) writeVertices(w io.Writer) error {
	if slices.Contains(job.ArrayNames(s.Result.GetSpec()), job.LabelsArray) {
		return s.writeLabelledVertices(w)
	}
	table := formats.NewTableWriter(w, "name")
	if err := s.eachName(func(name []byte) error { return table.Row(name, nil) }); err != nil {
		return err
	}
	return table.Flush()
}

func (s source) writeLabelledVertices(w io.Writer) error {
	table := formats.NewTableWriter(w, "name", "label")
	err := s.read(job.LabelsArray, func(labels *bufio.Reader) error {
		return s.eachName(func(name []byte) error {
			label, err := labels.ReadByte()
			if err != nil {
				return err
			}
			return table.Row(name, []float64{float64(int8(label))})
		})
	})
	if err != nil {
		return err
	}
	return table.Flush()
}

func (s source) writeEmbeddingTable(w io.Writer) error {
	s.meter.weights[job.EmbeddingArray] = formatting
	header, point := []string{"name"}, make([]float64, s.Result.GetEmbedding().GetDim())
	for i := range point {
		header = append(header, "x"+strconv.Itoa(i+1))
	}
	table := formats.NewTableWriter(w, header...)
	err := s.read(job.EmbeddingArray, func(points *bufio.Reader) error {
		return s.eachName(func(name []byte) error {
			if _, err := io.ReadFull(points, raw.Bytes(point)); err != nil {
				return err
			}
			return table.Row(name, point)
		})
	})
	if err != nil {
		return err
	}
	return table.Flush()
}

func (s source) matrix() formats.Matrix {
	g := s.Result.GetGraph()
	m := formats.Matrix{Vertices: s.rows(), Edges: int64(g.GetEdges()), SelfLoops: int64(g.GetSelfLoops()), Weighted: g.GetWeighted()}
	m.Rows = func(yield func(graph.CSR) error) error {
		return s.read(job.GraphArray, func(r *bufio.Reader) error {
			for range graph.ShardCount(m.Vertices) {
				rows, err := graph.ReadCSR(r, 2*m.Edges+m.SelfLoops)
				if err == nil {
					err = yield(rows)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return m
}

// nameTable holds the names back to back.
type nameTable struct {
	text []byte
	ends []int
}

func (t *nameTable) Append(dst []byte, row int) []byte {
	return append(dst, t.text[t.ends[row]:t.ends[row+1]]...)
}

func (s source) writeEdgeList(w io.Writer) error {
	m := s.matrix()
	if s.Result.GetSpec().GetModel() == nil {
		names := &nameTable{ends: []int{0}}
		m.Names = names
		err := s.eachName(func(name []byte) error {
			names.text = append(names.text, name...)
			names.ends = append(names.ends, len(names.text))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return formats.WriteEdgeList(w, m)
}
