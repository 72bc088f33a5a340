package records

import clientv3 "go.etcd.io/etcd/client/v3"

// View returns the table as any process may see it: [Table.Get] and [Table.After] work,
// and whatever needs the leader fails.
func View(client *clientv3.Client) *Table { return &Table{client: client, broken: true} }
