package clientcmd

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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
	Cluster string `json:"cluster,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// healthCommand asks each node itself, where other commands would move on to the next.
func healthCommand() *cobra.Command {
	var live bool
	var wait time.Duration
	command := newCommand("health", "Succeed if all nodes in --addr are ready, as one cluster; needs no login", 0, 0,
		func(s *session, _ []string) error {
			path := "/v1/health"
			if live {
				path += "/live"
			}
			var verdicts []nodeHealth
			giveUp := time.Now().Add(wait)
			for _, node := range s.Nodes() {
				verdict := probe(s.ctx, node, path)
				for ; !verdict.Healthy && s.ctx.Err() == nil &&
					time.Now().Before(giveUp); verdict = probe(s.ctx, node, path) {
					time.Sleep(probePause)
				}
				verdicts = append(verdicts, verdict)
				if verdict.Healthy && !s.json {
					fmt.Fprintln(s.stdout, node, "ok")
				}
			}
			if s.json {
				return errors.Join(s.printJSON(verdicts), judge(verdicts))
			}
			return judge(verdicts)
		})
	command.Flags().BoolVar(&live, "live", false, "ask only whether the process answers")
	command.Flags().DurationVar(&wait, "wait", 0, "keep asking for this long, such as 30s")
	return command
}

func judge(verdicts []nodeHealth) (err error) {
	var first nodeHealth
	for _, verdict := range verdicts {
		switch {
		case !verdict.Healthy:
			err = errors.Join(err, fmt.Errorf("%s: %s", verdict.Node, verdict.Reason))
		case first.Node == "":
			first = verdict
		case verdict.Cluster != first.Cluster:
			err = errors.Join(err, fmt.Errorf("%s and %s are in different clusters, which do not share their writes",
				first.Node, verdict.Node))
		}
	}
	return err
}

func probe(ctx context.Context, node, path string) nodeHealth {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node+path, nil)
	if err != nil {
		return nodeHealth{Node: node, Reason: err.Error()}
	}
	response, err := http.DefaultClient.Do(request)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return nodeHealth{
			Node: node, Reason: "its certificate is from an unknown authority; SSL_CERT_FILE can name a private one",
		}
	} else if err != nil {
		return nodeHealth{Node: node, Reason: "no answer: " + errors.Unwrap(err).Error()}
	}
	defer response.Body.Close()
	var answer struct {
		Status          any
		Cluster, Detail string
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) // Anything else is not a node's answer.
	if response.StatusCode == http.StatusOK && answer.Status == "ok" {
		return nodeHealth{Node: node, Healthy: true, Cluster: answer.Cluster}
	}
	return nodeHealth{
		Node: node, Reason: cmp.Or(answer.Detail,
			"the answer ("+response.Status+") is not a node's; if the node speaks HTTPS, write https:// before it"),
	}
}
