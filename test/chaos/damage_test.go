//go:build chaos

package chaos

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/geospec/geospec/internal/cluster/verify"
)

// wound is the damage to one object.
type wound struct {
	key, path     string
	before, after []byte // after is nil if the object was deleted
}

// inflict writes in place, and so cannot bring back an object that has just been removed.
func (w wound) inflict() error {
	if w.after == nil {
		return os.Remove(w.path)
	}
	file, err := os.OpenFile(w.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(w.after)
	return errors.Join(err, file.Close())
}

// open reports whether "store verify" should name the object now. No record names the
// objects of saved work, so it cannot miss one.
func (w wound) open() bool {
	now, err := os.ReadFile(w.path)
	if w.after == nil {
		return errors.Is(err, fs.ErrNotExist) && !strings.Contains(w.key, "/saved/")
	}
	return err == nil && bytes.Equal(now, w.after)
}

// objects returns the paths that match a pattern in the store.
func (r *run) objects(pattern ...string) []string {
	paths, err := filepath.Glob(r.inStore(pattern...))
	must(r.t, err)
	return paths
}

// damage harms one of some objects, or swaps two, and reports whether it has.
func (r *run) damage(paths []string, s step) bool {
	random := rand.New(rand.NewPCG(uint64(s.pick), 0))
	way := []mishap{flippedBit, truncation, swap, removal}[s.variant]
	var wounds []wound
	for _, i := range random.Perm(len(paths))[:min(2, len(paths))] {
		if content, err := os.ReadFile(paths[i]); err == nil { // or else it has been pruned
			key := strings.TrimSuffix(strings.TrimPrefix(paths[i], r.inStore()+"/"), ".s1")
			wounds = append(wounds, wound{key: key, path: paths[i], before: content})
		}
	}
	if len(wounds) == 0 {
		return false
	}
	switch w := &wounds[0]; {
	case way == swap && len(wounds) == 2:
		w.after, wounds[1].after = wounds[1].before, w.before
	case way == removal:
		wounds = wounds[:1]
	case way == truncation:
		wounds, w.after = wounds[:1], w.before[:random.IntN(len(w.before))]
	default:
		way, wounds, w.after = flippedBit, wounds[:1], slices.Clone(w.before)
		w.after[random.IntN(len(w.after))] ^= 1 << random.IntN(8)
	}
	for _, w := range wounds {
		if err := w.inflict(); !errors.Is(err, fs.ErrNotExist) {
			must(r.t, err)
			r.note("damaged %s", w.key)
			r.wounds = append(r.wounds, w)
		}
	}
	if len(r.wounds) > 0 {
		r.landed(r.mishap)
		r.landed(way)
	}
	return len(r.wounds) > 0
}

// namesWound reports whether an error has a code, and names a damaged object.
func (r *run) namesWound(err error, code codes.Code, advice string) bool {
	return slices.ContainsFunc(r.wounds, func(w wound) bool { return isError(err, code, w.key, advice) })
}

// damageSavedWork harms the latest checkpoint or pieces of the join, and restarts the
// workers so that they need it. That explains no error.
func damageSavedWork(p *player, s step) (landed bool) {
	find := func() []string {
		if p.mishap == damagedPieces {
			return slices.Concat(p.objects("jobs", p.id, "saved", "pieces", "*.s1"), p.objects("jobs", p.id, "saved", "shards", "*.s1"))
		}
		return p.besideNewest(p.objects("jobs", p.id, "saved", "checkpoint-*", "manifest.s1"), "*.s1")
	}
	if len(p.wounds) > 0 || p.fate != unfinished || len(find()) == 0 {
		return len(p.wounds) > 0
	}
	p.interrupt(p.workers, func() {
		landed = p.damage(find(), s)
		p.verify(false) // etcd may be down
	})
	return landed
}

// besideNewest returns the objects in the folder of the newest of some files.
func (r *run) besideNewest(files []string, pattern string) (paths []string) {
	var newest fs.FileInfo
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest, paths = info, r.objects(strings.TrimPrefix(filepath.Dir(file), r.inStore()), pattern)
		}
	}
	return paths
}

// auditSavedWork counts a job's meeting with damage, which only the logs show.
func (r *run) auditSavedWork() {
	if len(r.wounds) > 0 && slices.ContainsFunc(slices.Concat(r.coordinators, r.workers), func(n *node) bool {
		return strings.Contains(n.Log(), "skipping a checkpoint") || strings.Contains(n.Log(), "making saved pieces again")
	}) {
		r.landed(damageMet)
	}
}

// damageChunk harms the job's dataset, and restarts the workers so that they read it.
func damageChunk(p *player, s step) (landed bool) {
	p.interrupt(p.workers, func() { landed = p.damage(p.objects("datasets", p.job.Data.ID, "[0-9]*.s1"), s) })
	const advice = "submit the file again"
	p.explains = func(err error) bool {
		return p.namesWound(err, jobFailure, advice) || p.namesWound(err, codes.DataLoss, advice)
	}
	p.remedy = func() {
		p.verify(true)
		must(p.t, p.job.Upload(p.ctx, p.api))
		if slices.ContainsFunc(p.wounds, wound.open) {
			p.t.Error("the upload has not repaired the dataset")
		}
	}
	return landed
}

// damageArray harms a result that is about to be downloaded. The remedy is a backup.
func damageArray(p *player, s step) bool {
	p.explains = func(err error) bool { return p.namesWound(err, codes.DataLoss, "") }
	p.remedy = func() {
		if p.verify(true); p.explains != nil {
			p.t.Error("the download has not noticed the damage")
		}
		for _, w := range p.wounds {
			must(p.t, os.WriteFile(w.path, w.before, 0o600))
		}
	}
	landed := p.damage(p.besideNewest(p.objects("jobs", p.id, "*", "record.s1"), "*-[0-9]*.s1"), s)
	if !landed { // not every task has arrays
		p.explains, p.remedy = nil, nil
	}
	return landed
}

// verify checks that "store verify" names the open wounds and nothing else. Saved work may
// be removed while it runs.
func (r *run) verify(withEtcd bool) (report verify.Report) {
	r.t.Helper()
	openBefore := slices.DeleteFunc(slices.Clone(r.wounds), func(w wound) bool { return !w.open() })
	output, failure := r.onStore("verify", withEtcd)
	if err := json.Unmarshal(output, &report); err != nil {
		r.t.Fatal(errors.Join(failure, err))
	}
	named := slices.Concat(report.Damaged, report.Missing)
	if (failure != nil) != (len(named) > 0) || len(report.Unchecked) > 0 {
		r.t.Errorf("store verify gave %s and the error %v", output, failure)
	}
	for _, w := range openBefore {
		isIt := func(f verify.Finding) bool { return f.Key == w.key }
		list := report.Damaged
		if w.after == nil {
			list = report.Missing
		}
		if !slices.ContainsFunc(list, isIt) && w.open() {
			r.t.Errorf("store verify does not name %s as it should: %s", w.key, output)
		}
		named = slices.DeleteFunc(named, isIt)
	}
	if len(named) > 0 {
		r.t.Errorf("store verify names objects that were not harmed: %v", named)
	}
	return report
}
