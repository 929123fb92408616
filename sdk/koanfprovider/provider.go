// Package koanfprovider makes a [sdk.Configuration] a provider for github.com/knadh/koanf. Start with [New].
package koanfprovider

import (
	"errors"
	"sync"

	"github.com/keelson-config/keelson/sdk"
)

// Provider is a koanf.Provider. Load it with a nil parser.
type Provider struct {
	config sdk.Configuration

	mu   sync.Mutex
	stop func()
}

// New returns a provider of the view's current values.
func New(config sdk.Configuration) *Provider { return &Provider{config: config} }

// Read returns the merged tree. Its numbers are json.Number, so that they keep their text.
func (p *Provider) Read() (tree map[string]any, err error) {
	err = p.config.Decode("", &tree)
	return tree, err
}

// ReadBytes returns the merged tree as JSON.
func (p *Provider) ReadBytes() ([]byte, error) { return p.config.Values().JSON(), nil }

// Watch calls notify with an [sdk.Event] after each change, or with an error when the view stays
// on its last good values. The calls come one at a time.
func (p *Provider) Watch(notify func(event any, err error)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		return errors.New("this provider is already watched; call Unwatch first")
	}
	var turn sync.Mutex
	inTurn := func(event any, err error) {
		turn.Lock()
		defer turn.Unlock()
		notify(event, err)
	}
	stopChanges := p.config.OnChange(func(event sdk.Event) { inTurn(event, nil) })
	stopErrors := p.config.OnError(func(err error) { inTurn(nil, err) })
	p.stop = func() {
		stopChanges()
		stopErrors()
	}
	return nil
}

// Unwatch ends the calls that Watch began.
func (p *Provider) Unwatch() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
	return nil
}
