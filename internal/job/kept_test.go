package job

import (
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/geospec/geospec/internal/dataset"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestAGraphsKeyHasAllOfItsSourceAndNoneOfTheTask(t *testing.T) {
	key := func(text, manifest string) string {
		p := &Plan{Spec: &geospecv1.JobSpec{}, Rows: 1e5, Dataset: &dataset.Dataset{Manifest: &geospecv1.Manifest{}}}
		if err := prototext.Unmarshal([]byte(manifest), p.Dataset.Manifest); err != nil {
			t.Fatal(err)
		}
		if err := prototext.Unmarshal([]byte(text), p.Spec); err != nil {
			t.Fatal(err)
		}
		if p.Spec.GetModel() != nil {
			var err error
			if p, err = Resolve(t.Context(), p.Spec, nil); err != nil {
				t.Fatal(err)
			}
		}
		return p.GraphKey()
	}
	const file, vectors = `graph {entries: 1000000}`, `vectors {dim: 32}`
	seen := map[string]bool{key(`model {kind: "sphere" n: 600 d: 4 degree: 30} generate {}`, ""): true}
	if !seen[""] {
		t.Error("a tiny graph has a key")
	}
	for _, same := range [][]string{
		{"", `model {kind: "sphere" n: 100001 d: 32 degree: 100} generate {}`, `model {kind: "sphere" n: 100001 d: 32 p: 0.001} seed: 1 embed {}`},
		{"", `model {kind: "sphere" n: 100001 d: 32 degree: 100} seed: 2 generate {}`},
		{"", `model {kind: "sphere" n: 100001 d: 33 degree: 100} generate {}`},
		{"", `model {kind: "gaussian" n: 100001 d: 32 degree: 100} generate {}`},
		{file, `graph {dataset: "a" file: "x"} generate {}`, `graph {dataset: "a" file: "y"} seed: 2 generate {}`},
		{file, `graph {dataset: "a" symmetrize: "sum"} generate {}`},
		{file, `graph {dataset: "b"} generate {}`},
		{vectors, `vectors {dataset: "a" threshold: 0.5 sampled_degree: 9} generate {}`, `vectors {dataset: "a" threshold: 0.5 degree: 8 sampled_degree: 8} seed: 2 generate {}`},
		{vectors, `vectors {dataset: "a" threshold: 0.6} generate {}`},
	} {
		first := key(same[1], same[0])
		if seen[first] || key(same[len(same)-1], same[0]) != first {
			t.Errorf("%q have the wrong keys", same[1:])
		}
		seen[first] = true
	}
}
