package formats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var decimalSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// checkFloat compares with strconv, alone and with text after the number.
func checkFloat(t *testing.T, word string) {
	t.Helper()
	want, _ := strconv.ParseFloat(word, 64)
	got, ok := parseFloat([]byte(word))
	if ok != decimalSyntax.MatchString(word) || ok && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, %v; want %v", word, got, ok, want)
	}
	if again, end := scanFloat([]byte(word+"\n1234567"), 0); ok && (again != got || end != len(word)) {
		t.Fatalf("%q in a line: got %v, ending at %d", word, again, end)
	}
}

var hardFloats = []string{
	"", "-", ".", "1e", "1e+", "-0", "+.5", "1.", "0x10", "1_0", "1e309", "4.9e-324", "0e99999999999999999999",
	"9007199254740993", "9007199254740993.0", "9007199254740993.001", "4503599627370497.5", "9999999999999999999",
	"18446744073709551616", "0.9999999999999999999", "1e-27", "1e-28", "1e-18446744073709551617",
}

func TestFloatsMatchStrconv(t *testing.T) {
	for _, word := range hardFloats {
		checkFloat(t, word)
	}
	rng := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		x := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(40)-20))
		checkFloat(t, strconv.FormatFloat(x, "efg"[rng.IntN(3)], rng.IntN(22)-1, 64))
		checkFloat(t, fmt.Sprintf("%de-%d", rng.Uint64()>>rng.IntN(64), rng.IntN(30)))
		// On, and just beside, the midpoint of two neighbouring floats.
		checkFloat(t, fmt.Sprintf("%d.%d", 1<<52+rng.Int64N(1<<52), 499+rng.IntN(3)))
	}
}

func FuzzFloat(f *testing.F) {
	for _, word := range hardFloats {
		f.Add(word)
	}
	f.Fuzz(checkFloat)
}
