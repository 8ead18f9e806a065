package httpcall_test

import (
	"testing"

	"example.com/callscript/actions/httpcall"
	. "example.com/callscript/internal/testkit"
)

func TestSharesAddUpToTheLimits(t *testing.T) {
	client := Open(t, `endpoints: { crm: { url: "https://crm.example.com", maxConcurrent: 24 } }`, nil).Client
	for _, replicas := range []int{1, 2, 3, 6} {
		places, backlog := 0, 0
		for rank := range replicas {
			client.SetShare(httpcall.Share{Rank: rank, Of: replicas})
			places, backlog = places+client.Load().Places, backlog+client.BacklogWidth("crm", 64)
		}
		Equal(t, []int{places, backlog}, []int{100, 12})
	}
}
