// Package seata serves the clients and console of Seata's Raft configuration center.
//
// The Java client discards any answer with a field that it does not know, never pauses
// after a watch that fails at once, and stops polling for good after a failed login.
// The shapes and the failures here are chosen for it.
package seata

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// loginLifetime outlasts the client's 29-minute timer, even when it misses a renewal or two.
const loginLifetime = 2 * time.Hour

const protocol = "seata"

// Mount adds the routes. With addressIsGuessed, this node is listed at the address by which it was reached.
func Mount(router gin.IRouter, site *web.Site, addressIsGuessed bool) {
	const get, post, del = http.MethodGet, http.MethodPost, http.MethodDelete
	web.Routes{Site: site, Router: router, Fail: failLogin}.Public(post, "/api/v1/auth/login", login)

	read := newReadDocuments()
	site.Center.AddAdviser(read.advise)
	nodes := &nodeList{site: site, addressIsGuessed: addressIsGuessed}

	operations := web.Routes{
		Site: site, Router: router.Group("/metadata/v1/config"), Fail: failInEnvelope, Authorization: accessToken,
	}
	operations.Open(get, "/get", web.Identified(protocol, getKey))
	operations.Open(get, "/getAll", web.Identified(protocol, read.getAll))
	operations.Private(post, "/put", read.putKey)
	operations.Private(del, "/delete", deleteKey)
	operations.Private(del, "/deleteAll", deleteAll)
	operations.Private(post, "/upload", read.upload)
	operations.Private(get, "/getNamespaces", getNamespaces)
	operations.Private(get, "/getDataIds", getDataIDs)

	membership := web.Routes{Site: site, Router: router, Fail: failChange, Authorization: accessToken}
	membership.Private(post, "/metadata/v1/changeConfigCluster", changeCluster)

	polls := web.Routes{Site: site, Router: router.Group("/metadata/v1"), Fail: failPoll, Authorization: accessToken}
	polls.Private(get, "/config/cluster", nodes.cluster)
	polls.Private(post, "/watch", web.SlowFailure(nodes.watch))
	polls.Open(post, "/config/watch", web.SlowFailure(web.Identified(protocol, watchDocument)))
}

func accessToken(r *web.Request) (string, error) {
	if !r.Query.Has("access_token") {
		if err := readForm(r); err != nil || !r.Query.Has("access_token") {
			return "", err
		}
	}
	return "Bearer " + r.Query.Get("access_token"), nil
}

// envelope is the answer of every operation, failed or not.
type envelope struct {
	Result  any     `json:"result"`
	Success bool    `json:"success"`
	ErrMsg  *string `json:"errMsg"`
}

// failInEnvelope keeps the status at 200, as Seata does, except for 401 and 403.
func failInEnvelope(r *web.Request, err error) {
	status, described := r.Describe(err)
	switch {
	case status == http.StatusServiceUnavailable && r.Caller == nil:
		r.HangUp() // a starting client that is told of a failure never watches
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		status = http.StatusOK
	}
	r.PureJSON(status, envelope{ErrMsg: &described.Message})
}

func failPoll(r *web.Request, err error) {
	status, described := r.Describe(err)
	if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		r.HangUp() // that, unlike an error, makes the client pause and try another node
	}
	r.PureJSON(status, envelope{ErrMsg: &described.Message})
}

type loginResult struct {
	Code    string  `json:"code"`
	Message string  `json:"message"`
	Data    *string `json:"data"`
	Success bool    `json:"success"`
}

func login(r *web.Request) error {
	text, err := r.Text("the request", 4096)
	if err != nil {
		return err
	}
	var credentials struct{ Username, Password string }
	if json.Unmarshal([]byte(text), &credentials) != nil {
		return core.Errorf(core.ErrInvalid, `the request is not {"username": ..., "password": ...}`)
	}
	token, _, err := r.Center.Login(r.Ctx(), credentials.Username, credentials.Password, r.Address(), loginLifetime)
	if err != nil {
		return err
	}
	bearer := "Bearer " + token
	r.Header("Authorization", bearer)
	r.Header("Cache-Control", "no-store")
	return r.ReplyJSON(loginResult{Code: "200", Message: "success", Data: &bearer, Success: true})
}

func failLogin(r *web.Request, err error) {
	status, described := r.Describe(err)
	result := loginResult{Code: "401", Message: "Login failed"}
	switch {
	case errors.Is(err, core.ErrUnauthenticated):
	case status < http.StatusInternalServerError && !errors.Is(err, access.ErrQueueFull):
		result.Message += ": " + described.Message
	default:
		r.HangUp() // the password may be right, and a client survives only a login that got no answer
	}
	r.PureJSON(http.StatusOK, result)
}
