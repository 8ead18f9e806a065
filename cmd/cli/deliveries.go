package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/callscript/internal/project"
	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/store/deliveries"
	"example.com/callscript/internal/text/printable"
)

// queueCommand is one use of a subcommand of deliveries.
type queueCommand struct {
	*app
	project            *project.Project
	id, state          string
	asJSON, untilEmpty bool
}

func (a *app) deliveriesCommand() *cobra.Command {
	c := &queueCommand{app: a}
	subcommand := func(use, short string, run func(context.Context) error) *cobra.Command {
		args := arguments(0, 0, "no arguments")
		if strings.HasSuffix(use, " ID") {
			args = arguments(1, 1, "one argument, the id of a delivery")
		}
		return &cobra.Command{Use: use, Short: short, Args: args,
			RunE: func(command *cobra.Command, args []string) error {
				return a.withProject(func(p *project.Project) error {
					c.project, c.id = p, strings.Join(args, "")
					return run(command.Context())
				})
			}}
	}
	list := subcommand("list", "List the deliveries, oldest first", c.list)
	show := subcommand("show ID", "Show a delivery's request, masked, and its attempts", c.show)
	stats := subcommand("stats", "Count the deliveries by script and caption", c.stats)
	retry := subcommand("retry ID", "Make a delivery due now; one that has ended starts its schedule again", c.retry)
	cancel := subcommand("cancel ID", "Stop a pending delivery", c.cancel)
	work := subcommand("work", "Make attempts as they fall due, until interrupted", c.work)
	for _, command := range []*cobra.Command{list, show, stats} {
		command.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
	}
	list.Flags().StringVar(&c.state, "state", "", "only those in `STATE`: "+strings.Join(deliveries.States, ", "))
	work.Flags().BoolVar(&c.untilEmpty, "until-empty", false, "exit once nothing is pending, which may take hours")

	command := &cobra.Command{
		Use:     "deliveries",
		Short:   "See and work the queue of CallApi and Webhook",
		Example: "  callscript deliveries list --state failed\n  callscript deliveries work --until-empty",
		Args:    arguments(0, 0, "a subcommand: list, show, stats, retry, cancel or work"),
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(list, show, stats, retry, cancel, work)
	return command
}

func (c *queueCommand) retry(ctx context.Context) error {
	return c.confirm(c.project.Queue.Retry(ctx, c.id),
		"It is due now. A worker will attempt it: callscript deliveries work --until-empty")
}

func (c *queueCommand) cancel(ctx context.Context) error {
	return c.confirm(c.project.Queue.Cancel(ctx, c.id), "It is cancelled.")
}

func (a *app) confirm(err error, message string) error {
	if err == nil {
		a.notef("%s", message)
	}
	return err
}

const timeLayout = "2006-01-02 15:04:05Z07:00"

func (c *queueCommand) list(ctx context.Context) error {
	if c.state != "" && !slices.Contains(deliveries.States, c.state) {
		return fmt.Errorf("--state must be one of %s", strings.Join(deliveries.States, ", "))
	}
	out := bufio.NewWriter(c.stdout) // Flush reports its errors
	table := newTable(out, "ID", "ACTION", "STATE", "ATTEMPTS", "SCRIPT", "CREATED", "LAST ERROR")
	page, separator := deliveries.Page{State: c.state, Size: 1000}, "["
	for {
		records, err := c.project.Queue.List(ctx, page)
		if err != nil {
			return err
		}
		for _, r := range records {
			page.After = r.ID
			if c.asJSON {
				_, _ = out.WriteString(separator)
				separator, _ = ",", printable.WriteJSON(out, r)
			} else {
				table.row(r.ID, r.Action, r.State, strconv.Itoa(r.Attempts),
					r.Script, r.CreatedAt.Format(timeLayout), r.LastError())
			}
		}
		if len(records) < page.Size {
			break
		}
	}
	switch {
	case c.asJSON:
		_, _ = out.WriteString(strings.TrimSuffix(separator, ",") + "]\n")
	case page.After == "":
		c.notef("There are no deliveries.")
	default:
		_ = table.Flush()
	}
	return out.Flush()
}

func (c *queueCommand) show(ctx context.Context) error {
	r, err := c.project.Queue.Get(ctx, c.id)
	if err != nil {
		return err
	}
	if c.asJSON {
		return printable.WriteJSON(c.stdout, r)
	}
	table := newTable(c.stdout, "id", r.ID)
	table.row("state", r.State)
	table.row("action", fmt.Sprintf("%s in %s (%s)", r.Action, r.Script, r.Caption))
	table.row("run", r.RunID)
	table.row("created", r.CreatedAt.Format(timeLayout))
	if r.DueAt != nil {
		table.row("next try", r.DueAt.Format(timeLayout))
	}
	if r.Request == nil {
		table.row("request", cmp.Or(r.Unreadable, "erased on delivery"))
	} else {
		table.row("request", r.Request.Method+" "+r.Request.URL)
		for _, name := range slices.Sorted(maps.Keys(r.Request.Headers)) {
			table.row("", name+": "+strings.Join(r.Request.Headers[name], ", "))
		}
		table.row("body", r.Request.Body)
	}
	for i, attempt := range r.History {
		table.row(fmt.Sprint("attempt ", i+1), fmt.Sprintf("%s  %s  (%s)", attempt.At.Format(timeLayout),
			cmp.Or(attempt.Error, strconv.Itoa(attempt.Status)), attempt.Duration))
	}
	for _, notice := range r.Notices {
		table.row("notice", notice)
	}
	return table.Flush()
}

func (c *queueCommand) stats(ctx context.Context) error {
	counts, err := c.project.Queue.Stats(ctx)
	if err != nil {
		return err
	}
	if c.asJSON {
		return printable.WriteJSON(c.stdout, counts)
	}
	table := newTable(c.stdout, "SCRIPT", "CAPTION", "PENDING", "DELIVERED", "FAILED", "CANCELLED", "ATTEMPTS")
	for _, n := range counts {
		table.row(n.Script, n.Caption, strconv.Itoa(n.Pending), strconv.Itoa(n.Delivered),
			strconv.Itoa(n.Failed), strconv.Itoa(n.Cancelled), strconv.Itoa(n.Attempts))
	}
	return table.Flush()
}

func (a *app) courier(p *project.Project) *deliveries.Courier {
	return project.Courier(func() *project.Project { return p }, slog.New(slog.NewTextHandler(a.stderr, nil)))
}

func (c *queueCommand) work(ctx context.Context) error {
	tuneCollector(c.project.Config.Limits)
	waiting, err := c.project.Queue.Waiting(ctx)
	if err != nil {
		return err
	}
	c.notef("%s.", describeWaiting(waiting))
	err = c.project.Queue.Work(ctx, c.courier(c.project), c.untilEmpty)
	if err == nil && c.untilEmpty && ctx.Err() != nil {
		err = errors.New("interrupted before the queue was empty")
	}
	if err != nil {
		return failure{err}
	}
	return nil
}

func describeWaiting(waiting deliveries.Waiting) string {
	due := "now"
	if wait := time.Until(waiting.Due); wait > 0 {
		due = "in " + max(wait.Round(time.Second), time.Second).String()
	}
	switch waiting.Count {
	case 0:
		return "No delivery is pending"
	case 1:
		return "1 delivery is pending, due " + due
	}
	return fmt.Sprintf("%d deliveries are pending, the first due %s", waiting.Count, due)
}

// finishDeliveries makes the due attempts of the run's own deliveries.
func (s *session) finishDeliveries(ctx context.Context) error {
	waiting, err := s.project.Queue.AttemptOwn(ctx, s.courier(s.project))
	const command = "callscript deliveries work --until-empty"
	advice := "To finish: " + command
	switch c := s.project.Config; {
	case waiting.Count == 0:
		return err
	case s.flags.mocks != nil:
		advice = "Under --mock the queue is thrown away."
	case c.File != "" && c.File != config.FileName:
		advice += " --config " + c.File
	case c.Dir != ".":
		advice = "To finish, in " + c.Dir + ": " + command
	}
	s.notef("%s. %s", describeWaiting(waiting), advice)
	return err
}
