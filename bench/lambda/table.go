package lambda

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store/dynamo"
)

type item map[string]json.RawMessage

// tableServer answers DynamoDB's simplest calls at once, or after a set delay.
// It judges no condition, so it suits only runs that nobody contends for.
type tableServer struct {
	mu         sync.Mutex
	delay      time.Duration
	partitions map[string]map[string]item
	requests   int
}

func (s *tableServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct{ Key, Item, ExpressionAttributeValues item }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	out := map[string]any{}
	s.mu.Lock()
	s.requests++
	delay := s.delay
	switch operation {
	case "GetItem":
		if found := s.partitions[string(in.Key[dynamo.PartitionKey])][string(in.Key[dynamo.SortKey])]; found != nil {
			out["Item"] = found
		}
	case "PutItem":
		name := string(in.Item[dynamo.PartitionKey])
		if s.partitions[name] == nil {
			s.partitions[name] = map[string]item{}
		}
		s.partitions[name][string(in.Item[dynamo.SortKey])] = in.Item
	case "Query": // A whole partition: a gate, or a run and then the one before it.
		partition := s.partitions[string(in.ExpressionAttributeValues[":p"])]
		var items []item
		for _, key := range slices.Backward(slices.Sorted(maps.Keys(partition))) {
			items = append(items, partition[key])
		}
		out["Items"] = items
	default:
		w.WriteHeader(http.StatusBadRequest)
		out["__type"], out["message"] = "UnknownOperationException", "the benchmark's table does not know "+operation
	}
	s.mu.Unlock()
	time.Sleep(delay)
	_ = json.NewEncoder(w).Encode(out) // The client reports a broken reply.
}

// reset sets the delay, and returns the requests made since it was last called.
func (s *tableServer) reset(delay time.Duration) (requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests, s.delay = s.requests, 0, delay
	return requests
}
