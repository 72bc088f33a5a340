// Package models defines three random geometric graphs: their parameters, their
// edge thresholds, their latent rows and what theory predicts of them. The
// Erdős–Rényi graph, whose edges are independent, is the control without geometry.
//
// With Gᵢ independent standard normal vectors in d dimensions:
//
//	model     latent row                    edge when          domain
//	sphere    Xᵢ = Gᵢ/‖Gᵢ‖                  ⟨Xᵢ,Xⱼ⟩ ≥ τ        d ≥ 3, p < ½
//	gaussian  Zᵢ = Gᵢ/√d                    √d⟨Zᵢ,Zⱼ⟩ ≥ u      d ≥ 1, p < ½
//	mixture   Zᵢ = Gᵢ/√d + μξᵢe₁, ξᵢ = ±1   √d⟨Zᵢ,Zⱼ⟩ ≥ τ      d ≥ 1, μ ≥ 0, p < 1
//
// The threshold is the one that makes each pair an edge with probability p.
//
// A latent row depends only on the model and the vertex's number, and has the
// same bits on every machine, so any process can make any range of rows. The
// last digits of a threshold may differ between machines: compute it once for a
// graph, and hand it to every process that builds a part.
package models
