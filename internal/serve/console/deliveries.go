package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/store/deliveries"
)

func pageOf(v *visit) deliveries.Page {
	return deliveries.Page{
		State:       v.FormValue("state"),
		Search:      v.FormValue("search"),
		After:       v.FormValue("before"),
		Size:        50,
		NewestFirst: true,
	}
}

func (c *console) deliveries(v *visit) (err error) {
	data := struct {
		deliveries.Page
		Records           []deliveries.Record
		States            []string
		Older, Done       string
		ToRetry, ToCancel []string
		Now               int64
	}{Page: pageOf(v), States: deliveries.States, Now: time.Now().UnixMicro()}
	queue := v.Version.Queue
	if data.Records, err = queue.List(v.Context(), data.Page); err != nil {
		return err
	}
	if len(data.Records) == data.Size {
		data.Older = data.Records[data.Size-1].ID
	}
	if v.IsAdmin() {
		data.ToRetry, data.ToCancel, err = queue.Changeable(v.Context(), data.Page, time.UnixMicro(data.Now))
		if err != nil {
			return err
		}
	}
	if n, err := strconv.Atoi(v.FormValue("retry")); err == nil {
		data.Done = fmt.Sprintf("Due now: %d. Reload this page to follow them.", n)
	} else if n, err := strconv.Atoi(v.FormValue("cancel")); err == nil {
		data.Done = fmt.Sprintf("Cancelled: %d.", n)
	}
	return show(v, http.StatusOK, "deliveries", "Deliveries", data)
}

// changeDeliveries leaves alone those that were queued after the list was shown.
func (c *console) changeDeliveries(v *visit) error {
	page, queue, action := pageOf(v), v.Version.Queue, v.PostFormValue("do")
	until, _ := strconv.ParseInt(v.PostFormValue("until"), 10, 64) // without it, none match
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Time{})
	ids, toCancel, err := queue.Changeable(v.Context(), page, time.UnixMicro(until))
	if err != nil {
		return err
	}
	change := queue.Retry
	if action == "cancel" {
		ids, change = toCancel, queue.Cancel
	}
	changed, err := deliveries.ChangeAll(context.WithoutCancel(v.Context()), ids, change)
	if err == nil {
		query := url.Values{"search": {page.Search}, action: {strconv.Itoa(changed)}}
		http.Redirect(v.w, v.Request, "/deliveries?"+query.Encode(), http.StatusSeeOther)
	}
	return err
}

func (c *console) delivery(v *visit) error {
	record, err := v.Version.Queue.Get(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	var outcome mark
	switch before, err := strconv.Atoi(v.FormValue("retriedAfter")); {
	case err != nil:
	case record.State == deliveries.Delivered:
		outcome = mark{"The retry was delivered.", "good"}
	case record.Attempts > before:
		outcome = mark{"The retry failed: " + record.LastError(), "bad"}
	default:
		outcome = mark{"The retry has no outcome yet. Reload this page to see it.", "wait"}
	}
	return show(v, http.StatusOK, "delivery", "Delivery", struct {
		*deliveries.Record
		HasRun  bool
		Outcome mark
	}{record, c.Runs.IsKept(v.Context(), record.RunID), outcome})
}

// changeDelivery waits a little for the outcome of a retry.
func (c *console) changeDelivery(v *visit) error {
	queue, id, next := v.Version.Queue, v.PathValue("id"), v.URL.EscapedPath()
	before, err := queue.Get(v.Context(), id)
	if err != nil {
		return err
	}
	if v.PostFormValue("do") == "cancel" {
		err = queue.Cancel(v.Context(), id)
	} else if err = queue.Retry(v.Context(), id); err == nil {
		next += "?retriedAfter=" + strconv.Itoa(before.Attempts)
		ctx, cancel := context.WithTimeout(v.Context(), 8*time.Second)
		defer cancel()
		for engine.Sleep(ctx, 50*time.Millisecond) == nil {
			if now, err := queue.Get(ctx, id); err != nil || now.Attempts > before.Attempts {
				break
			}
		}
	}
	if err == nil {
		http.Redirect(v.w, v.Request, next, http.StatusSeeOther)
	}
	return err
}
