package cluster_test

import geospecv1 "github.com/geospec/geospec/proto/geospec/v1"

// synchronize sets a task whose second batch of trials is not full.
func synchronize(spec *geospecv1.JobSpec) *geospecv1.JobSpec {
	spec.Task = &geospecv1.JobSpec_Sync{Sync: &geospecv1.SyncTask{Trials: new(uint32(10))}}
	spec.Solver = &geospecv1.Solver{Tol: new(1e-2)}
	return spec
}
