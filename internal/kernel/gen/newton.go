package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// conjugateStep takes eight values a round.
func conjugateStep() {
	begin("advance8", "(step, residual, direction, image *float64, alpha, beta float64, rounds int)")
	step, residual, direction, image := arg("step"), arg("residual"), arg("direction"), arg("image")
	alpha, beta := broadcast(address("alpha")), broadcast(address("beta"))
	offset := zero()
	repeat("round", arg("rounds"), func() {
		s, r, d := load(indexed(step, offset, 1, 0), 2), load(indexed(residual, offset, 1, 0), 2), load(indexed(direction, offset, 1, 0), 2)
		for h := range 2 {
			build.VFMADD231PD(d[h], alpha, s[h])
			build.VFMADD231PD(indexed(image, offset, 1, h*vector), alpha, r[h])
			build.VFMSUB213PD(r[h], beta, d[h])
		}
		store(s, indexed(step, offset, 1, 0))
		store(r, indexed(residual, offset, 1, 0))
		store(d, indexed(direction, offset, 1, 0))
		advance(offset, line)
	})
	end()
}

// curvature takes one row a round. Its eight chains and four factors leave four
// registers for the half of a row that is at work.
func curvature() {
	begin("curvature8", "(chains, h, d, y, r, along, own, cross, metric *float64, rounds int)")
	home, h, d, y, r := arg("chains"), arg("h"), arg("d"), arg("y"), arg("r")
	columns := []reg.Register{arg("along"), arg("own"), arg("cross"), arg("metric")}
	chains := load(at(home, 0), 8)
	offset := zero() // into a column; a block's rows are 8 times as far apart
	repeat("round", arg("rounds"), func() {
		factor := func(i int) reg.VecVirtual { return broadcast(indexed(columns[i], offset, 1, 0)) }
		along, own, cross, metric := factor(0), factor(1), factor(2), factor(3)
		for half := range 2 {
			get := func(block reg.Register) reg.VecVirtual { return load(indexed(block, offset, 8, half*vector), 1)[0] }
			image, direction, residual, weighted := get(h), get(d), get(r), build.YMM()
			build.VFNMADD231PD(indexed(y, offset, 8, half*vector), along, image)
			build.VMULPD(cross, image, image)
			build.VFMADD231PD(direction, own, image)
			build.VMOVUPS(image, indexed(h, offset, 8, half*vector))
			build.VMULPD(metric, image, weighted)
			build.VFMADD231PD(direction, weighted, chains[half])
			build.VFMADD231PD(residual, weighted, chains[2+half])
			build.VFMADD231PD(image, weighted, chains[4+half])
			build.VMULPD(metric, residual, image)
			build.VFMADD231PD(residual, image, chains[6+half])
		}
		advance(offset, 8)
	})
	store(chains, at(home, 0))
	end()
}
