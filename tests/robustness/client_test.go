//go:build linux && (amd64 || arm64)

package robustness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/tests/robustness/internal/history"
)

// client speaks plain HTTP. net/http repeats no write that it has begun to send, so the record is exact.
type client struct {
	token string
	http  *http.Client
}

// answer has the status 0, and the error as its body, if none came.
type answer struct {
	status int
	header http.Header
	body   string
}

func (a answer) String() string { return fmt.Sprintf("%d %.300s", a.status, a.body) }

func (a answer) decode(into any) error {
	if a.status != http.StatusOK {
		return fmt.Errorf("%v", a)
	}
	return json.Unmarshal([]byte(a.body), into)
}

// open takes headers as names and values in turn.
func (c *client) open(ctx context.Context, m *member, method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+m.HTTP+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.http.Do(request)
}

func (c *client) call(ctx context.Context, m *member, method, path, body string, headers ...string) answer {
	response, err := c.open(ctx, m, method, path, body, headers...)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func (c *client) get(ctx context.Context, m *member, path string) answer {
	return c.call(ctx, m, http.MethodGet, path, "")
}

var outcomes = map[int]history.Outcome{
	0:                             history.Unknown,
	http.StatusOK:                 history.Done,
	http.StatusNotFound:           history.NotFound,
	http.StatusPreconditionFailed: history.Mismatch,
	http.StatusTooManyRequests:    history.NotApplied,
	http.StatusServiceUnavailable: history.NotApplied,
	http.StatusGatewayTimeout:     history.Unknown,
}

const (
	namespace  = "proof"
	groupCount = 3
	dataIDForm = "r%d-g%d-d%d.properties"
)

// shelf names the documents of one round, by the round's number.
type shelf int

func (s shelf) dataID(group, doc int) string { return fmt.Sprintf(dataIDForm, s, group, doc) }

func (s shelf) path(group, doc int) string {
	return "/v1/docs/" + namespace + "/" + s.dataID(group, doc)
}

func (s shelf) watchPath(groups ...int) string {
	path := "/v1/watch?"
	for _, group := range groups {
		for doc := range history.GroupSize {
			path += "doc=" + namespace + "/" + s.dataID(group, doc) + "&"
		}
	}
	return path
}

func textOf(write string) string { return "write=" + write }
func writeOf(text string) string { return strings.TrimPrefix(text, "write=") }

func parseUpdate(text string) (history.Update, error) {
	var reply struct {
		Revision uint64
		Reset    bool
		Changes  []struct {
			DataID, Content string
			Version         uint64
			Deleted         bool
		}
	}
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		return history.Update{}, err
	}
	update := history.Update{Revision: reply.Revision, Reset: reply.Reset}
	for _, told := range reply.Changes {
		change := history.Change{Value: history.Value{Write: writeOf(told.Content), Version: told.Version}, Deleted: told.Deleted}
		if _, err := fmt.Sscanf(told.DataID, dataIDForm, new(int), &change.Group, &change.Doc); err != nil {
			return update, err
		}
		update.Changes = append(update.Changes, change)
	}
	return update, nil
}

// perform sends an operation and fills in its result. An error means an answer that the API does not have.
func (c *client) perform(ctx context.Context, m *member, s shelf, op *history.Op) (err error) {
	var got answer
	switch {
	case op.Edits != nil:
		if got = c.write(ctx, m, s, op); got.status == http.StatusOK {
			var written struct{ Version uint64 }
			err = got.decode(&written)
			op.Version = written.Version
		}
	case len(op.Docs) == 1:
		if got = c.get(ctx, m, s.path(op.Group, op.Docs[0])); got.status == http.StatusOK {
			saw := &op.Saw[op.Docs[0]]
			saw.Write = writeOf(got.body)
			saw.Version, err = strconv.ParseUint(strings.Trim(got.header.Get("ETag"), `"`), 10, 64)
		}
	default:
		if got = c.get(ctx, m, s.watchPath(op.Group)+"consistency=linearizable"); got.status == http.StatusOK {
			var update history.Update
			update, err = parseUpdate(got.body)
			for _, change := range update.Changes {
				op.Saw[change.Doc] = change.Value
			}
		}
	}
	if op.Outcome = outcomes[got.status]; op.Outcome == "" || err != nil {
		op.Outcome = history.Unknown
		return fmt.Errorf("%v got %v", op, got)
	}
	return nil
}

func (c *client) write(ctx context.Context, m *member, s shelf, op *history.Op) answer {
	if len(op.Edits) == 1 {
		edit, method, body := op.Edits[0], http.MethodPut, textOf(op.ID)
		if edit.Delete {
			method, body = http.MethodDelete, ""
		}
		var headers []string
		if edit.Conditional {
			headers = []string{"If-Match", fmt.Sprintf(`"%d"`, edit.IfVersion)}
		}
		return c.call(ctx, m, method, s.path(op.Group, edit.Doc)+"?message="+op.ID, body, headers...)
	}
	var steps []map[string]any
	for _, edit := range op.Edits {
		step := map[string]any{"op": "delete", "namespace": namespace, "dataId": s.dataID(op.Group, edit.Doc)}
		if !edit.Delete {
			step["op"], step["content"] = "put", textOf(op.ID)
		}
		if edit.Conditional {
			step["ifVersion"] = edit.IfVersion
		}
		steps = append(steps, step)
	}
	body, _ := json.Marshal(map[string]any{"message": op.ID, "ops": steps}) // strings and numbers always encode
	return c.call(ctx, m, http.MethodPost, "/v1/txn", string(body), "Content-Type", "application/json")
}

// logs reads every version of a round's documents. They come from the node's engine, not from its memory.
func (c *client) logs(ctx context.Context, m *member, s shelf) ([]history.Log, error) {
	logs := make([]history.Log, groupCount)
	for group := range logs {
		for doc := range history.GroupSize {
			var reply struct {
				Versions []struct {
					Version uint64
					Message string
					Deleted bool
				}
			}
			got := c.get(ctx, m, s.path(group, doc)+"/history")
			if err := got.decode(&reply); err != nil && got.status != http.StatusNotFound {
				return nil, err
			}
			for _, kept := range slices.Backward(reply.Versions) {
				value := history.Value{Write: kept.Message, Version: kept.Version}
				logs[group][doc] = append(logs[group][doc], history.Change{Group: group, Doc: doc, Value: value, Deleted: kept.Deleted})
			}
		}
	}
	return logs, nil
}
