package random

import (
	"math"

	"github.com/geospec/geospec/internal/portable"
)

// The ziggurat (Marsaglia and Tsang) covers f(x) = exp(−x²/2) with layers of
// equal area. The bottom layer is a rectangle that ends at tailStart, plus the
// tail beyond it. The two numbers are those for which the top layer ends at
// f(0) = 1.
const (
	layers    = 256
	tailStart = 3.6541528853610088
	layerArea = 0.004928673233974658
)

// Layer i is the rectangle |x| < width[i], height[i] ≤ y < height[i+1].
var width, height = stackLayers()

func stackLayers() (x, y [layers + 1]float64) {
	x[1], y[1] = tailStart, bell(tailStart)
	x[0] = layerArea / y[1] // the part beyond x[1] stands for the tail
	for i := 1; i < layers-1; i++ {
		y[i+1] = y[i] + layerArea/x[i]
		x[i+1] = math.Sqrt(-2 * portable.Log(y[i+1]))
	}
	y[layers] = 1
	return x, y
}

// bell returns exp(−x²/2).
func bell(x float64) float64 {
	return portable.Exp(float64(-0.5 * x * x))
}

// Normal returns a standard normal number. It is never zero, so a vector of
// them can always be normalized.
func (s *Stream) Normal() float64 {
	for {
		x, i := pointInLayer(s.Uint64())
		if math.Abs(x) < width[i+1] {
			return x
		}
		if i == 0 {
			return math.Copysign(s.tail(), x)
		}
		if math.FMA(s.Float64(), height[i+1]-height[i], height[i]) < bell(x) {
			return x
		}
	}
}

// Normals fills dst with what so many calls of [Stream.Normal] would return.
func (s *Stream) Normals(dst []float64) {
	for len(dst) > 0 {
		if dst = dst[s.plainNormals(dst):]; len(dst) > 0 {
			dst[0], dst = s.Normal(), dst[1:]
		}
	}
}

// plainNormals fills dst up to the first point that does not lie under the next layer, as
// 99 in 100 do, and returns how far it came. It calls nothing, and so stays in registers.
func (s *Stream) plainNormals(dst []float64) int {
	counter, key := s.counter, s.key
	for k := range dst {
		x, i := pointInLayer(mix(mix(counter+golden) ^ key))
		if math.Abs(x) >= width[i+1] {
			s.counter = counter
			return k
		}
		dst[k], counter = x, counter+golden
	}
	s.counter = counter
	return len(dst)
}

// pointInLayer takes the layer from the low 8 bits. The high 53 pick an odd multiple of
// 2⁻⁵² in (−1, 1), which is symmetric about 0, as a share of the layer's width.
func pointInLayer(bits uint64) (x float64, layer uint64) {
	layer = bits % layers
	return float64(float64(int64(bits)>>11|1) * 0x1p-52 * width[layer]), layer
}

// tail returns a standard normal number conditioned to exceed tailStart, by
// rejection from an exponential.
func (s *Stream) tail() float64 {
	for {
		x := -portable.Log(1-s.Float64()) / tailStart
		y := -portable.Log(1 - s.Float64())
		if x*x < 2*y {
			return tailStart + x
		}
	}
}
