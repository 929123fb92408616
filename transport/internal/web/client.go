package web

import (
	"strings"

	"github.com/keelson-config/keelson/internal/presence"
)

// Identify sets the request's Client, from the headers in which an application may describe itself.
func (r *Request) Identify(protocol string) error {
	r.client = presence.Client{
		Name: r.header("Keelson-Client"), Labels: r.header("Keelson-Labels"), Agent: r.header("User-Agent"),
		Address: r.Caller.Address, User: r.Caller.Name, Protocol: protocol,
	}
	if len(r.client.Agent) > presence.MaxAgentSize {
		r.client.Agent = strings.Clone(r.client.Agent[:presence.MaxAgentSize])
	}
	r.Client = &r.client
	return r.client.Check()
}

// Identified makes a route one that applications read from: its callers are listed, and take part in rollouts.
func Identified(protocol string, handle Handler) Handler {
	return func(r *Request) error {
		if err := r.Identify(protocol); err != nil {
			return err
		}
		return handle(r)
	}
}
