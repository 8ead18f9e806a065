package httpcall_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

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

func TestSharesOfARateNeverPassItInAnySecond(t *testing.T) {
	const replicas, requests = 3, 12
	for perSecond, most := range map[float64]int{2.5: 3, 3: 3, 4: 4, 10: 10, 10.5: 11} {
		var starts []time.Duration
		for rank := range replicas {
			synctest.Test(t, func(t *testing.T) {
				wire := Watch(t, `[{ url: "*", reply: {} }]`)
				u, began := Open(t, fmt.Sprintf(`endpoints: { crm: { url: "https://crm.example.com", perSecond: %v } }`, perSecond), wire), time.Now()
				u.Client.SetShare(httpcall.Share{Rank: rank, Of: replicas})
				for range requests {
					Equal(t, Verdict(u.Eval(`RestApi({ endpoint: "crm", serviceAddress: "/" })`)), "Success")
					starts = append(starts, wire.Last().At.Sub(began))
				}
			})
		}
		busiest := 0
		for _, from := range starts {
			count := 0
			for _, start := range starts {
				if start >= from && start < from+time.Second-time.Millisecond {
					count++
				}
			}
			busiest = max(busiest, count)
		}
		Equal(t, busiest, most)
	}
}
