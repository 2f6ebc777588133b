package cost_test

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/google/btree"
)

const tableName = "belfry"

// dynamoTable holds items as DynamoDB would, and works out what each request takes.
type dynamoTable struct {
	mu         sync.Mutex
	partitions map[string][]row // Each in order of sort key.
	indexes    []*index
	capacity   capacity
}

func (d *dynamoTable) place(k key) (place int, found bool) {
	return slices.BinarySearchFunc(d.partitions[k.partition], k.sort, func(r row, sort string) int { return strings.Compare(r.sort, sort) })
}

func (d *dynamoTable) find(k key) attributes {
	if place, found := d.place(k); found {
		return d.partitions[k.partition][place].unpack()
	}
	return nil
}

func (d *dynamoTable) get(keyAttributes attributes) (attributes, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	k := keyOf(keyAttributes)
	item := d.find(k)
	return item, d.capacity.admit(charge{partition{readUnit, "", k.partition}, units(size(item), 4<<10)})
}

// write replaces an item with what change makes of it. Nil deletes it.
type write struct {
	key       attributes
	condition expression
	change    func(attributes) attributes
}

// outcome is a write's item as it stands afterwards.
type outcome struct {
	item   attributes
	failed bool
}

// write applies all the writes or none. Several are a transaction.
func (d *dynamoTable) write(writes ...write) (outcomes []outcome, applied bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var charges []charge
	afters := make([]attributes, len(writes))
	applied = true
	for i, w := range writes {
		k := keyOf(w.key)
		before := d.find(k)
		afters[i] = w.change(before)
		outcomes = append(outcomes, outcome{before, !w.condition.holds(before)})
		applied = applied && !outcomes[i].failed
		charges = append(charges, charge{partition{writeUnit, "", k.partition}, units(max(size(before), size(afters[i])), 1<<10) * float64(min(len(writes), 2))})
	}
	if !applied {
		return outcomes, false, d.capacity.admit(charges...)
	}
	for i, after := range afters {
		for _, x := range d.indexes {
			for _, e := range x.changed(outcomes[i].item, after) {
				charges = append(charges, charge{partition{writeUnit, x.name, e.at.partition}, units(x.size(e), 1<<10)})
			}
		}
	}
	if err := d.capacity.admit(charges...); err != nil {
		return nil, false, err
	}
	for i, after := range afters {
		d.capacity.meter.add(storedByte, "table", float64(d.storedSize(after)-d.storedSize(outcomes[i].item)))
		d.replace(keyOf(writes[i].key), outcomes[i].item, after)
		outcomes[i].item = after
	}
	return outcomes, true, nil
}

func (d *dynamoTable) replace(k key, before, after attributes) {
	place, _ := d.place(k)
	for _, x := range d.indexes {
		x.move(before, after)
	}
	switch items := d.partitions[k.partition]; {
	case before != nil && after != nil:
		items[place] = pack(after)
	case before != nil:
		d.partitions[k.partition] = slices.Delete(items, place, place+1)
	case after != nil:
		d.partitions[k.partition] = slices.Insert(items, place, pack(after))
	}
}

func (d *dynamoTable) storedSize(item attributes) int {
	if item == nil {
		return 0
	}
	n := size(item) + itemOverheadBytes
	for _, x := range d.indexes {
		if e := x.entryOf(item); e != (entry{}) {
			n += x.size(e) + itemOverheadBytes
		}
	}
	return n
}

func (d *dynamoTable) query(in *dynamodb.QueryInput) (*dynamodb.QueryOutput, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	name, low, high := expression{in.KeyConditionExpression, in.ExpressionAttributeNames, in.ExpressionAttributeValues}.keyRange()
	out, bytes := &dynamodb.QueryOutput{}, 0
	add := func(item attributes) (more bool) {
		out.Items, bytes = append(out.Items, item), bytes+size(item)
		if len(out.Items) == int(*in.Limit) || bytes >= 1<<20 {
			out.LastEvaluatedKey = item
		}
		return out.LastEvaluatedKey == nil
	}
	if in.IndexName == nil {
		d.walkTable(in, name, low, high, add)
	} else {
		d.walkIndex(in, name, low, high, add)
	}
	taken := units(bytes, 4<<10)
	if !aws.ToBool(in.ConsistentRead) {
		taken /= 2
	}
	return out, d.capacity.admit(charge{partition{readUnit, aws.ToString(in.IndexName), name}, taken})
}

func (d *dynamoTable) walkTable(in *dynamodb.QueryInput, name, low, high string, visit func(attributes) bool) {
	walk, last := slices.All[[]row], in.ExclusiveStartKey
	switch forward := *in.ScanIndexForward; {
	case forward && last != nil:
		low = keyOf(last).sort + "\x00"
	case last != nil:
		high = keyOf(last).sort
		fallthrough
	case !forward:
		walk = slices.Backward
	}
	from, _ := d.place(key{name, low})
	to, _ := d.place(key{name, high})
	for _, r := range walk(d.partitions[name][from:to]) {
		if !visit(r.unpack()) {
			return
		}
	}
}

func (d *dynamoTable) walkIndex(in *dynamodb.QueryInput, name, low, high string, visit func(attributes) bool) {
	x := d.indexes[slices.IndexFunc(d.indexes, func(x *index) bool { return x.name == *in.IndexName })]
	if x.partitions == nil {
		x.partitions = map[string]*btree.BTreeG[entry]{}
		for _, rows := range d.partitions {
			for _, r := range rows {
				x.move(nil, r.unpack())
			}
		}
	}
	walk, from, to := x.partition(name).AscendRange, entry{at: key{name, low}}, entry{at: key{name, high}}
	if !*in.ScanIndexForward {
		walk, from, to = x.partition(name).DescendRange, to, from
	}
	last := x.entryOf(in.ExclusiveStartKey)
	walk(cmp.Or(last, from), to, func(e entry) bool { return e == last || visit(x.project(e)) })
}

// takePressure returns the pressure since it was last called.
func (d *dynamoTable) takePressure() pressure {
	d.mu.Lock()
	defer d.mu.Unlock()
	taken := d.capacity.pressure
	d.capacity.pressure = pressure{peaks: map[line]float64{}, wholePeaks: map[unit]float64{}}
	return taken
}
