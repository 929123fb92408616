package sdk

import (
	"context"
	"net/http"
	"time"
)

// Session is a login.
type Session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Login exchanges a password for a token, which this client uses from then on.
func (c *Client) Login(ctx context.Context, username, password string) (session Session, err error) {
	err = c.decode(ctx, call{
		method: http.MethodPost, path: "/v1/login", public: true,
		body: mustMarshal(map[string]string{"username": username, "password": password}),
	}, &session)
	if err == nil {
		c.token.Store(new(session.Token))
	}
	return session, err
}

func (c *Client) anonymous() bool { return *c.token.Load() == "" && c.config.Password == "" }

// credential returns the token to send. If that is the rejected one and the client has a password, it logs in again.
func (c *Client) credential(ctx context.Context, rejected string) (string, error) {
	if token := *c.token.Load(); token != rejected || c.config.Password == "" {
		return token, nil
	}
	select {
	case c.loggingIn <- struct{}{}:
		defer func() { <-c.loggingIn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if token := *c.token.Load(); token != rejected {
		return token, nil
	}
	session, err := c.Login(ctx, c.config.Username, c.config.Password)
	return session.Token, err
}
