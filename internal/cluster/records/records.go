// Package records keeps the jobs in etcd. Only the elected coordinator writes
// them, but for [Restore] and [Drop], and each write checks that it still leads.
package records

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/job"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// Version is that of a job's record, of its indexes and of its stored arrays.
const Version = 1

const (
	root         = "/geospec/"
	jobsPrefix   = root + "jobs/"
	leaderPrefix = root + "leader/"
	writesKey    = root + "writes"

	// The indexes change in the same transaction as the record, and each of their keys
	// holds its job's id. With them no routine task reads every record.
	unfinishedPrefix = root + "unfinished/" // ID
	endedPrefix      = root + "ended/"      // TIME/ID
	readersPrefix    = root + "readers/"    // DATASET/ID
	requestsPrefix   = root + "requests/"   // REQUEST

	// pageSize is how many keys are read at once, below etcd's limit of 128
	// operations in a transaction.
	pageSize = 100
)

// Errors that callers tell apart.
var (
	ErrNotFound  = errors.New("no such job")
	ErrNotLeader = errors.New("this coordinator no longer leads")
	ErrShared    = errors.New("etcd also holds another program's keys")
)

func endedKey(when time.Time, id string) string {
	return fmt.Sprintf("%s%020d/%s", endedPrefix, max(0, when.UnixNano()), id)
}

// indexKeys returns the keys that point to a record.
func indexKeys(record *storev1.JobRecord) []string {
	j := record.GetJob()
	keys := []string{unfinishedPrefix + j.GetId()}
	if j.GetEndTime() != nil {
		keys[0] = endedKey(j.GetEndTime().AsTime(), j.GetId())
	}
	for _, dataset := range job.DatasetIDs(j.GetSpec()) {
		keys = append(keys, readersPrefix+dataset+"/"+j.GetId())
	}
	if record.GetRequestId() != "" {
		keys = append(keys, requestsPrefix+record.GetRequestId())
	}
	return keys
}

// Put stores a record, which must have this package's [Version]. One with an end
// time is final. After an error, the table takes no more writes.
func (t *Table) Put(ctx context.Context, record *storev1.JobRecord) error {
	ops, err := putOps(record)
	if err != nil {
		return err
	}
	return t.write(ctx, ops...)
}

// Add is Put for a new job, whose datasets leave [Uploads].
func (t *Table) Add(ctx context.Context, record *storev1.JobRecord) error {
	ops, err := putOps(record)
	if err != nil {
		return err
	}
	for _, dataset := range job.DatasetIDs(record.GetJob().GetSpec()) {
		ops = append(ops, clientv3.OpDelete(Uploads.key(dataset)))
	}
	return t.write(ctx, ops...)
}

func putOps(record *storev1.JobRecord) ([]clientv3.Op, error) {
	value, err := proto.Marshal(record)
	if err != nil {
		return nil, err
	}
	id := record.GetJob().GetId()
	ops := []clientv3.Op{clientv3.OpPut(jobsPrefix+id, string(value))}
	for _, key := range indexKeys(record) {
		ops = append(ops, clientv3.OpPut(key, id))
	}
	if record.GetJob().GetEndTime() != nil {
		ops = append(ops, clientv3.OpDelete(unfinishedPrefix+id))
	}
	return ops, nil
}

// DeletionOf names all that a job has in the store.
func DeletionOf(record *storev1.JobRecord) *storev1.Deletion {
	return &storev1.Deletion{Id: record.GetJob().GetId(), Datasets: job.DatasetIDs(record.GetJob().GetSpec())}
}

// Delete replaces a record by an entry in [DeletedJobs]. After an error, the table takes
// no more writes.
func (t *Table) Delete(ctx context.Context, record *storev1.JobRecord) error {
	enter, err := DeletedJobs.put(DeletionOf(record))
	if err != nil {
		return err
	}
	return t.write(ctx, deleteOp(record, enter))
}

func deleteOp(record *storev1.JobRecord, also ...clientv3.Op) clientv3.Op {
	key := jobsPrefix + record.GetJob().GetId()
	ops := append([]clientv3.Op{clientv3.OpDelete(key)}, also...)
	for _, key := range indexKeys(record) {
		ops = append(ops, clientv3.OpDelete(key))
	}
	// If the record has gone already, its request id may be another job's by now.
	return clientv3.OpTxn([]clientv3.Cmp{clientv3.Compare(clientv3.Version(key), ">", 0)}, ops, nil)
}

// Get returns a record.
func (t *Table) Get(ctx context.Context, id string) (*storev1.JobRecord, error) {
	response, err := t.get(ctx, jobsPrefix+id)
	if err != nil {
		return nil, err
	}
	if len(response.Kvs) == 0 {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return decode(response.Kvs[0].Key, response.Kvs[0].Value)
}

// Requested returns the record of the job that a request made.
func (t *Table) Requested(ctx context.Context, request string) (*storev1.JobRecord, error) {
	response, err := t.get(ctx, requestsPrefix+request)
	if err != nil {
		return nil, err
	}
	if len(response.Kvs) == 0 {
		return nil, ErrNotFound
	}
	return t.Get(ctx, string(response.Kvs[0].Value))
}

// Reads reports whether any job reads a dataset. Only the leader gets an answer,
// since only it can keep a job from starting to.
func (t *Table) Reads(ctx context.Context, dataset string) (bool, error) {
	response, err := t.readAsLeader(ctx, clientv3.OpGet(readersPrefix+dataset+"/", clientv3.WithPrefix(), clientv3.WithLimit(1)))
	if err != nil {
		return false, err
	}
	return len(response.Responses[0].GetResponseRange().GetKvs()) > 0, nil
}

// Records is a series of records, which ends at its first error.
type Records = iter.Seq2[*storev1.JobRecord, error]

// After returns the records whose ids follow one, in order.
func (t *Table) After(ctx context.Context, id string) Records {
	return t.scan(ctx, jobsPrefix+id+"\x00", clientv3.GetPrefixRangeEnd(jobsPrefix), false)
}

// Unfinished returns the records of the jobs that have not ended, in the order of ids.
func (t *Table) Unfinished(ctx context.Context) Records {
	return t.scan(ctx, unfinishedPrefix, clientv3.GetPrefixRangeEnd(unfinishedPrefix), true)
}

// Ended returns the records of the jobs that ended between two times.
func (t *Table) Ended(ctx context.Context, from, to time.Time) Records {
	return t.scan(ctx, endedKey(from, ""), endedKey(to, ""), true)
}

// scan reads the records in a range of keys, or those that an index's keys point to.
func (t *Table) scan(ctx context.Context, start, end string, index bool) Records {
	return func(yield func(*storev1.JobRecord, error) bool) {
		for kv, err := range t.pairs(ctx, start, end, index) {
			var record *storev1.JobRecord
			if err == nil {
				record, err = decode(kv.Key, kv.Value)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// pairs is scan without the decoding.
func (t *Table) pairs(ctx context.Context, start, end string, index bool) iter.Seq2[*mvccpb.KeyValue, error] {
	return func(yield func(*mvccpb.KeyValue, error) bool) {
		for from, more := start, true; more; {
			page, err := membership.Get(ctx, t.client, from, clientv3.WithRange(end), clientv3.WithLimit(pageSize))
			if err == nil && len(page.Kvs) > 0 {
				from = string(page.Kvs[len(page.Kvs)-1].Key) + "\x00"
				if index {
					err = t.dereference(ctx, page)
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, kv := range page.Kvs {
				if !yield(kv, nil) {
					return
				}
			}
			more = page.More
		}
	}
}

// dereference replaces a page of an index by the records that it points to.
func (t *Table) dereference(ctx context.Context, page *clientv3.GetResponse) error {
	var gets []clientv3.Op
	for _, kv := range page.Kvs {
		gets = append(gets, clientv3.OpGet(jobsPrefix+string(kv.Value)))
	}
	found, err := t.readAsLeader(ctx, gets...)
	if err != nil {
		return err
	}
	page.Kvs = nil
	for _, response := range found.Responses {
		page.Kvs = append(page.Kvs, response.GetResponseRange().GetKvs()...)
	}
	return nil
}

func decode(key, value []byte) (*storev1.JobRecord, error) {
	record := &storev1.JobRecord{}
	if err := unmarshal(key, value, record, Version); err != nil {
		return nil, err
	}
	return record, nil
}

// Readable fails for a record in a format that this release does not know.
func Readable(record *storev1.JobRecord) error {
	return checkVersion("the stored record of job "+record.GetJob().GetId(), record, Version)
}

type versioned interface {
	proto.Message
	GetVersion() uint32
}

func unmarshal(key, value []byte, into versioned, latest uint32) error {
	if err := proto.Unmarshal(value, into); err != nil {
		return fmt.Errorf("reading %s in etcd: %w", key, err)
	}
	return checkVersion(string(key)+" in etcd", into, latest)
}

func checkVersion(what string, m versioned, latest uint32) error {
	if version := m.GetVersion(); version < 1 || version > latest {
		return fmt.Errorf("%s has format version %d, and this release reads up to %d", what, version, latest)
	}
	return nil
}
