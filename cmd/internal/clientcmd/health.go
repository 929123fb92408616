package clientcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"
)

const (
	probeTimeout = 3 * time.Second
	probePause   = 100 * time.Millisecond
)

type nodeHealth struct {
	Node    string `json:"node"`
	Healthy bool   `json:"healthy"`
	Reason  string `json:"reason,omitempty"`
}

// healthCommand asks each node itself, where other commands would move on to the next.
func healthCommand() *cobra.Command {
	var live bool
	var wait time.Duration
	command := newCommand("health", "Succeed if every node in --addr is ready; needs no login", 0, 0, func(s *session, _ []string) error {
		path := "/v1/health"
		if live {
			path += "/live"
		}
		var verdicts []nodeHealth
		var failures []error
		giveUp := time.Now().Add(wait)
		for _, node := range s.Nodes() {
			verdict := nodeHealth{Node: node, Healthy: true}
			if err := awaitHealth(s.ctx, node+path, giveUp); err != nil {
				verdict.Healthy, verdict.Reason = false, err.Error()
				failures = append(failures, fmt.Errorf("%s: %w", node, err))
			} else if !s.json {
				fmt.Fprintln(s.stdout, node, "ok")
			}
			verdicts = append(verdicts, verdict)
		}
		if s.json {
			failures = append(failures, s.printJSON(verdicts))
		}
		return errors.Join(failures...)
	})
	command.Flags().BoolVar(&live, "live", false, "ask only whether the process answers")
	command.Flags().DurationVar(&wait, "wait", 0, "keep asking for this long, such as 30s")
	return command
}

func awaitHealth(ctx context.Context, route string, giveUp time.Time) error {
	for {
		err := probe(ctx, route)
		if err == nil || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(probePause)
	}
}

func probe(ctx context.Context, route string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return fmt.Errorf("no answer: %w", failure.Err)
	}
	defer response.Body.Close()
	var answer struct {
		Status any
		Detail string
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) // Anything else is not a node's answer.
	if response.StatusCode == http.StatusOK && answer.Status == "ok" {
		return nil
	}
	return errors.New(cmp.Or(answer.Detail, "the answer ("+response.Status+") is not a node's; if the node speaks HTTPS, write https:// before it"))
}
