package models

import (
	"math"
	"strings"
	"testing"
)

func TestValidateAcceptsTheDomainsEdges(t *testing.T) {
	for _, m := range []Model{
		{Kind: Sphere, N: 2, D: 3, P: 0.4999},
		{Kind: Gaussian, N: MaxVertices, D: 1, P: 1e-12},
		{Kind: Mixture, N: 2, D: MaxDim, P: 0.999},
		{Kind: Mixture, N: 2, D: 1, P: 0.5, Mu: 10},
	} {
		if err := m.Validate(); err != nil {
			t.Errorf("%+v: %v", m, err)
		}
	}
}

func TestValidateNamesTheParameter(t *testing.T) {
	for want, m := range map[string]Model{
		`model is "torus"`: {Kind: "torus", N: 9, D: 3, P: 0.1},
		"n is 1":           {Kind: Sphere, N: 1, D: 3, P: 0.1},
		"n is 1073741825":  {Kind: Sphere, N: MaxVertices + 1, D: 3, P: 0.1},
		"d is 2":           {Kind: Sphere, N: 9, D: 2, P: 0.1},
		"d is 0":           {Kind: Gaussian, N: 9, P: 0.1},
		"d is 65537":       {Kind: Mixture, N: 9, D: MaxDim + 1, P: 0.1},
		"p is 0":           {Kind: Sphere, N: 9, D: 3},
		"p is 0.5":         {Kind: Gaussian, N: 9, D: 3, P: 0.5},
		"p is 1":           {Kind: Mixture, N: 9, D: 3, P: 1},
		"p is NaN":         {Kind: Mixture, N: 9, D: 3, P: math.NaN()},
		"mu is 0.3":        {Kind: Sphere, N: 9, D: 3, P: 0.1, Mu: 0.3},
		"mu is -1":         {Kind: Mixture, N: 9, D: 3, P: 0.1, Mu: -1},
		"mu is NaN":        {Kind: Mixture, N: 9, D: 3, P: 0.1, Mu: math.NaN()},
		"mu is +Inf":       {Kind: Mixture, N: 9, D: 3, P: 0.1, Mu: math.Inf(1)},
	} {
		if err := m.Validate(); err == nil || !strings.HasPrefix(err.Error(), want+": ") {
			t.Errorf("%+v: got %v, want an error that starts with %q", m, err, want)
		}
	}
}
