package seata

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const formType = "application/x-www-form-urlencoded"

var errLoginRefused = errors.New("the login was refused")

// These types have every field that the Java client knows.
type (
	valuesAnswer struct {
		Result struct {
			Config map[string]struct {
				Key, Description string
				Value            *string
				DefaultValue     any
			}
			Version *int64
		}
		Success bool
		ErrMsg  string
	}
	clusterAnswer struct {
		Nodes []struct {
			Control, Transaction, Internal struct {
				Host string
				Port int
			}
			Group, Role, Version string
			Metadata             map[string]any
		}
		StoreMode, ConfigMode string
		Term                  int64
	}
)

// pickNode forgets the seeds once a node has listed others.
func (c *Client) pickNode() string {
	nodes := c.State().Nodes
	if len(nodes) == 0 {
		nodes = c.config.Seeds
	}
	return nodes[rand.IntN(len(nodes))]
}

func (c *Client) timeout() time.Duration { return cmp.Or(c.config.Timeout, time.Second) }

func (c *Client) send(
	method, address, contentType, body string, timeout time.Duration,
) (status int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", contentType)
	c.change(func(s *State) {
		if contentType == formType && c.token != "" {
			request.Header.Set("Authorization", c.token)
		}
		c.recent = append(slices.DeleteFunc(c.recent,
			func(sent time.Time) bool { return time.Since(sent) > time.Second }), time.Now())
		s.Busiest = max(s.Busiest, len(c.recent))
	})
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// renewToken goes by its timer alone, which restarts even if the login is lost.
func (c *Client) renewToken(node string) error {
	var due bool
	c.change(func(*State) {
		if due = time.Since(c.loggedIn) >= cmp.Or(c.config.TokenValidity, 29*time.Minute); due {
			c.loggedIn = time.Now()
		}
	})
	if !due {
		return nil
	}
	// Strings cannot fail.
	credentials, _ := json.Marshal(map[string]string{"username": c.config.Username, "password": c.config.Password})
	status, body, err := c.send(http.MethodPost, node+"/api/v1/auth/login",
		"application/json", string(credentials), c.timeout())
	if err != nil {
		return err
	}
	var answer struct{ Code, Data string }
	if status != http.StatusOK || json.Unmarshal(body, &answer) != nil || answer.Code != "200" {
		return c.fault(fmt.Errorf("%w: %d %s", errLoginRefused, status, body))
	}
	c.change(func(s *State) { c.token, s.Logins = answer.Data, s.Logins+1 })
	return nil
}

// call fails for a 401, which brings no new login, and for no other status.
func (c *Client) call(method, path, form string, timeout time.Duration) (ok bool, body []byte, err error) {
	node := c.pickNode()
	if err := c.renewToken(node); err != nil {
		return false, nil, err
	}
	status, body, err := c.send(method, node+path, formType, form, timeout)
	if status == http.StatusUnauthorized {
		err = c.fault(fmt.Errorf("%s refused the token: %s", node, body))
	}
	return err == nil && status == http.StatusOK, body, err
}

func (c *Client) poll(path string, params url.Values) (changed bool, err error) {
	changed, _, err = c.call(http.MethodPost, path, params.Encode(), pollTimeout)
	return changed, err
}

// fetch returns neither an answer nor an error for another status than 200, or for JSON with an unknown field.
func fetch[T any](c *Client, path string, params url.Values) (answer *T, err error) {
	ok, body, err := c.call(http.MethodGet, path+"?"+params.Encode(), "", c.timeout())
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if !ok || decoder.Decode(&answer) != nil {
		_ = c.fault(fmt.Errorf("discarded an answer of %s: %s", path, body)) // the Java client goes on without a pause
		return nil, nil
	}
	return answer, nil
}
