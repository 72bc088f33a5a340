package wire

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
	"testing/quick"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/linalg"
)

// declared returns the names of linalg's operations, from its source.
func declared(t *testing.T) (names []string) {
	t.Helper()
	files, _ := filepath.Glob("../../../pkg/linalg/*.go")
	isOp := regexp.MustCompile(`^Op[A-Z]`).MatchString
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, is := node.(*ast.TypeSpec); is && isOp(spec.Name.Name) {
				names = append(names, spec.Name.Name)
			}
		}
	}
	if len(names) == 0 {
		t.Fatal("no operation was found")
	}
	return names
}

func TestEveryOperationIsInTheTableAndTravelsWholeOrNotAtAll(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for _, name := range declared(t) {
		op, err := engine.NewOp(name)
		if err != nil {
			t.Fatal(err)
		}
		operands := reflect.ValueOf(op).Elem()
		value, _ := quick.Value(operands.Type(), random)
		operands.Set(value)
		batch := EncodeBatch(0, []linalg.Op{op})
		if got, err := DecodeBatch(batch); err != nil || fmt.Sprintf("%T%[1]v", got[0]) != fmt.Sprintf("%T%[1]v", op) {
			t.Errorf("%s %v arrived as %v, %v", name, op, got, err)
		}
		longer := append(batch.GetOps()[0], 0)
		for size := range len(longer) + 1 {
			batch.Ops[0] = longer[:size]
			if _, err := DecodeBatch(batch); (err == nil) != (size == len(longer)-1) {
				t.Fatalf("%d of %s's %d bytes gave %v", size, name, len(longer)-1, err)
			}
		}
	}
}
